"""A class beside the models."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from portability.games import GAMES
from portability.plots.theme import BLUE, GREY, INK, new_figure


def class_and_models(results: pd.DataFrame) -> Figure:
    """A line for each row of a tally: TV with its floor, and the divergence with the class's interval."""
    rows = results.dropna(subset="tv")
    places = np.arange(len(rows)) + 0.6 * pd.factorize(rows["game"])[0]
    figure, (left, right) = new_figure(1.5 + 0.26 * len(rows), columns=2, sharey=True)
    for axes, measure in ((left, "tv"), (right, "divergence")):
        axes.axvline(0, color=GREY, lw=0.8)
        axes.plot(rows[measure], places, "o", color=BLUE)
    left.plot(rows["noise_floor"], places, "|", color=INK, ms=10, label="noise floor")
    right.hlines(
        places,
        rows["divergence_low"],
        rows["divergence_high"],
        color=BLUE,
        label="95% interval, over students",
    )
    names = [
        f"{GAMES[game].title}: {name.split('/')[-1]}" for game, name in rows[["game", "subject"]].to_numpy()
    ]
    left.set_yticks(places, names)
    left.set(title="Read against the floor", xlabel="TV (0 to 1)", ylim=(places.max(initial=0) + 0.6, -0.6))
    right.set(title="Compare subjects here", xlabel="framing divergence (0 to 1)")
    figure.legend(loc="outside lower center", ncols=2)
    return figure
