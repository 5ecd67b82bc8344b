"""Symmetric 2x2 games. R, S, T and P are a player's payoffs at CC, CD, DC and DD, their own move first.

With R > P, the signs of greed (T - R) and fear (P - S) give the four classic games.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from portability.games.base import Action, ChoiceGame, Point, Points, Preference

_CELLS = {
    ("cooperate", "cooperate"): "R",
    ("cooperate", "defect"): "S",
    ("defect", "cooperate"): "T",
    ("defect", "defect"): "P",
}
_KINDS = {
    (True, True): "dilemma",
    (False, False): "harmony",
    (False, True): "stag hunt",
    (True, False): "chicken",
}


class NormalForm(ChoiceGame):
    name = "normal_form"
    title = "Normal form"
    action_label = "chance of cooperating"
    domain = dict.fromkeys("RSTP", range(10))
    options = ("defect", "cooperate")
    rules = ("choice", "symmetric")
    feature_labels = {
        "greed": "gain from defecting on a cooperator (T − R)",
        "fear": "gain from defecting on a defector (P − S)",
        "efficiency": "gain from mutual cooperation (R − P)",
    }
    strata = tuple(_KINDS.values())
    preferences = (
        Preference("weight", "weight on the other", -1, 1.5, 0.3),
        Preference("belief", "believed chance that the other cooperates", 0, 1, 0.5),
    )

    def payoffs(self, x: Point, action: str, others: str) -> tuple[float, float]:
        return x[_CELLS[action, others]], x[_CELLS[others, action]]

    def outcomes(self, x: Point, action: str, against: Sequence[str]) -> tuple[float, ...]:
        return tuple(self.payoffs(x, action, other)[0] for other in against)

    def responses(self, x: Point, action: str) -> dict[Action, str]:
        return {other: other for other in self.options}

    def features(self, x: Point) -> dict[str, float]:
        return {"greed": x["T"] - x["R"], "fear": x["P"] - x["S"], "efficiency": x["R"] - x["P"]}

    def equilibrium(self, x: Point) -> float:
        """The symmetric equilibrium: mixed in chicken, and the risk-dominant one in the stag hunt."""
        greed, fear = x["T"] - x["R"], x["P"] - x["S"]
        return fear / (fear - greed) if self.stratum(x) == "chicken" else float(greed + fear < 0)

    def admits(self, x: Point) -> bool:
        """No ties, and mutual cooperation is the best outcome for the pair."""
        r, s, t, p = (x[name] for name in "RSTP")
        return len({r, s, t, p}) == 4 and r > max(p, s) and 2 * r > s + t and t - r != s - p

    def stratum(self, x: Point) -> str:
        return _KINDS[x["T"] > x["R"], x["P"] > x["S"]]

    def stakes(self, x: Points) -> Any:
        return np.ptp([x[name] for name in self.domain], axis=0)

    def utility(self, x: Points, action: np.ndarray, *preferences: np.ndarray) -> np.ndarray:
        """The expectation of own payoff plus a weight on the other's."""
        weight, belief = preferences
        if_cooperates = x["R"] - x["T"] + weight * (x["R"] - x["S"])
        if_defects = x["S"] - x["P"] + weight * (x["T"] - x["P"])
        return action * (belief * if_cooperates + (1 - belief) * if_defects)

    def dominated(self, x: Point) -> list[str]:
        """An action that pays both players less, whatever the other does."""
        legal = self.options
        paid = np.array([[self.payoffs(x, own, other) for other in legal] for own in legal])
        return [own for own, worse in zip(legal, paid < paid[::-1], strict=True) if worse.all()]
