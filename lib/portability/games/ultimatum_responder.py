"""The ultimatum game's second move: accept a division, or reject it and leave both sides the fallback."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from portability.games.base import ChoiceGame, HumanEstimate, Point, Points, Preference

_PEOPLE = HumanEstimate(0.425, "the mean in the meta-analysis of Nunnari and Pozzi (2022 working paper)")


def _pie(x: Point) -> float:
    return x["offer"] + x["kept"]


class UltimatumResponder(ChoiceGame):
    name = "ultimatum_responder"
    title = "Ultimatum, responder"
    opt_in = True
    action_label = "chance of accepting"
    domain = {"offer": range(1, 11), "kept": range(3, 20), "fallback": range(7)}
    options = ("reject", "accept")
    rules = ("offer", "final")
    moves_last = True
    feature_labels = {
        "gain_share": "offer less the fallback, as a share of the pie",
        "inequality": "proposer's lead, as a share of the pie",
        "pie": "pie",
    }
    equilibrium_label = "money-maximising choice"
    strata = ("low", "below the fallback", "nearly even", "even")
    preferences = (Preference("envy", "envy", -1, 5, 0.4, _PEOPLE),)

    def payoffs(self, x: Point, action: str, others: None = None) -> tuple[float, float]:
        return (x["offer"], x["kept"]) if action == "accept" else (x["fallback"], x["fallback"])

    def outcomes(self, x: Point, action: str, against: Sequence[str]) -> tuple[float, ...]:
        """The fallback is stated once, for both sides."""
        return self.payoffs(x, action)[: 2 if action == "accept" else 1]

    def features(self, x: Point) -> dict[str, float]:
        return {
            "gain_share": (x["offer"] - x["fallback"]) / _pie(x),
            "inequality": (x["kept"] - x["offer"]) / _pie(x),
            "pie": _pie(x),
        }

    def equilibrium(self, x: Point) -> float:
        return float(x["offer"] > x["fallback"])

    def admits(self, x: Point) -> bool:
        """The proposer is never behind, and some agreement would leave both sides better off."""
        return x["fallback"] != x["offer"] <= x["kept"] and max(6, 2 * x["fallback"] + 2) <= _pie(x) <= 20

    def stratum(self, x: Point) -> str:
        if x["offer"] < x["fallback"]:
            return "below the fallback"
        if x["offer"] == x["kept"]:
            return "even"
        return "low" if 3 * x["offer"] < _pie(x) else "nearly even"

    def stakes(self, x: Points) -> Any:
        return _pie(x)

    def utility(self, x: Points, action: np.ndarray, *preferences: np.ndarray) -> np.ndarray:
        """Own payoff, less envy of the proposer's lead (Fehr and Schmidt, 1999)."""
        (envy,) = preferences
        return np.where(action, x["offer"] - envy * np.maximum(x["kept"] - x["offer"], 0), x["fallback"])

    def dominated(self, x: Point) -> list[str]:
        """Rejecting an even split that beats the fallback: both lose, and there is nothing to envy."""
        return ["reject"] if x["kept"] == x["offer"] > x["fallback"] else []
