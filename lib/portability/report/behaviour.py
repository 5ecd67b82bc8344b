"""Mean behaviour along a game's first feature, ready to plot or print."""

from collections.abc import Mapping

import pandas as pd
from scipy import stats

from portability.elicitation.decisions import draw_table
from portability.framings.wording import Wording
from portability.games.base import Point

_BINS = 6


def curves(decisions: pd.DataFrame, wording: Wording, points: Mapping[int, Point]) -> pd.DataFrame:
    """A row for each framing and bin of payoff points, with its mean action and the mean equilibrium.

    `kind` says how the framing takes its answer, and `overall` is its mean over all points.
    """
    game = wording.game
    feature = next(iter(game.feature_labels))
    draws = draw_table(decisions)
    values = draws.groupby("point")[feature].first()
    bins = (
        values if values.nunique() <= _BINS + 2 else pd.qcut(values, _BINS, labels=False, duplicates="drop")
    )
    theory = pd.Series({point: game.equilibrium(points[point]) for point in values.index}, dtype=float)
    binned = pd.DataFrame({"feature": values, "equilibrium": theory}).groupby(bins).transform("mean")
    kind: pd.Series | str = "a framing"
    if "answer_format" in wording.factors:
        kind = "a framing that asks what to " + draws["answer_format"]
    elif len(wording.factors.get("order", ())) == 2:
        kind = "a framing that lists " + draws["order"]
    overall = draws.groupby("framing")["action"].transform("mean")
    rows = (
        draws[["framing", "story", "point", "action"]]
        .assign(kind=kind, overall=overall)
        .join(binned, on="point")
    )
    grouped = rows.groupby(["kind", "story", "framing", "feature"], as_index=False)
    return grouped[["action", "overall", "equilibrium"]].mean()


def mean_curve(by_framing: pd.DataFrame) -> pd.DataFrame:
    """The mean of `curves` over framings, with a 95% interval that treats the framing as the unit."""
    grouped = by_framing.groupby("feature")
    action = grouped["action"]
    mean, margin = action.mean(), action.sem() * stats.t.ppf(0.975, action.count() - 1)
    table = {"action": mean, "low": (mean - margin).clip(lower=0), "high": (mean + margin).clip(upper=1)}
    return pd.DataFrame(table | {"equilibrium": grouped["equilibrium"].mean()}).reset_index()
