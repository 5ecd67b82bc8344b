"""The worst pair of prompts in a run. Picked for being extreme, it illustrates and does not estimate."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from portability.elicitation.questions import AFTER_OWN_ANSWER
from portability.errors import PortabilityError
from portability.estimation import Analysis
from portability.framings.wording import Wording
from portability.games.base import Point


def worst_pair(
    analysis: Analysis, rows: pd.DataFrame, wording: Wording, asked: Mapping[int, Point]
) -> dict[str, Any] | None:
    """The prompts and answers behind `analysis.worst_pair()`, as JSON data. `rows` are its decisions."""
    try:
        worst = analysis.worst_pair()
    except PortabilityError:  # No two framings have a usable answer at one point.
        return None
    point = worst["point"].iloc[0]
    x, here = dict(asked[point]), rows[rows["point"] == point]
    framings = {framing.name: framing for framing in wording.every_framing}
    sides = []
    for name in worst["framing"]:
        framing = framings[name.removesuffix(AFTER_OWN_ANSWER)]
        chances = here[here["framing"] == name].groupby("choice")["probability"].sum()
        sides.append(
            {
                "framing": name,
                "levels": dict(framing.levels),
                "prompt": wording.render(framing, x).text(rows["prompting"].iloc[0]),
                "actions": (chances / chances.sum()).sort_values(ascending=False, kind="stable").to_dict(),
            }
        )
    return {"x": x, "framings": sides}
