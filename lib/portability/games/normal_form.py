"""Symmetric 2x2 games. R, S, T and P are a player's payoffs at CC, CD, DC and DD, their own move first.

With R > P, the signs of greed (T - R) and fear (P - S) give the four classic games.
"""

from collections.abc import Sequence

from portability.games.base import Action, ChoiceGame, Point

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
    rules = ("choice", "symmetric")
    feature_labels = {
        "greed": "gain from defecting on a cooperator (T − R)",
        "fear": "gain from defecting on a defector (P − S)",
        "efficiency": "gain from mutual cooperation (R − P)",
    }
    strata = tuple(_KINDS.values())

    def actions(self, x: Point) -> tuple[str, str]:
        return ("defect", "cooperate")

    def payoffs(self, x: Point, action: str, others: str) -> tuple[float, float]:
        return x[_CELLS[action, others]], x[_CELLS[others, action]]

    def outcomes(self, x: Point, action: str, against: Sequence[str]) -> tuple[float, ...]:
        return tuple(self.payoffs(x, action, other)[0] for other in against)

    def responses(self, x: Point, action: str) -> dict[Action, str]:
        return {other: other for other in self.actions(x)}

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
