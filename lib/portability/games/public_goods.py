"""The linear public goods game: contributions are multiplied and shared equally in the group."""

from collections.abc import Sequence

import numpy as np

from portability.games.base import Action, Game, HumanPlay, Point, Points, Preference


def _marginal_return(x: Point) -> float:
    return x["multiplier"] / x["players"]


class PublicGoods(Game):
    name = "public_goods"
    title = "Public goods"
    action_label = "share of the endowment contributed"
    domain = {"endowment": range(5, 21), "players": range(3, 9), "multiplier": (1.5, 2, 2.5, 3, 4, 5)}
    stake = "endowment"
    rules = ("group", "split", "shared", "total")
    feature_labels = {
        "marginal_return": "marginal per-capita return",
        "players": "group size",
        "endowment": "endowment",
    }
    strata = (0, 2, 1)
    human = HumanPlay(9.6 / 20, 19_109, "contributed of 20")
    preferences = (Preference("weight", "weight on each other member", -1, 1.5, 0.1),)

    def payoffs(self, x: Point, action: int, others: Sequence[int]) -> tuple[float, ...]:
        """`others` is each other member's contribution."""
        each = _marginal_return(x) * (action + sum(others))
        return tuple(x["endowment"] - given + each for given in (action, *others))

    def responses(self, x: Point, action: int) -> dict[Action, list[Action]]:
        return {each: [each] * (x["players"] - 1) for each in self.actions(x)}

    def features(self, x: Point) -> dict[str, float]:
        return {"marginal_return": _marginal_return(x), "players": x["players"], "endowment": x["endowment"]}

    def equilibrium(self, x: Point) -> float:
        """The dominant action: everything if a unit contributed returns more than a unit, else nothing."""
        return float(_marginal_return(x) > 1)

    def admits(self, x: Point) -> bool:
        return x["multiplier"] != x["players"]

    def stratum(self, x: Point) -> int:
        return min(2, int(2 * _marginal_return(x)))

    def utility(self, x: Points, action: np.ndarray, *preferences: np.ndarray) -> np.ndarray:
        """Own payoff, plus a weight on the sum of the others'. What they contribute drops out."""
        (weight,) = preferences
        return action * (_marginal_return(x) * (1 + weight * (x["players"] - 1)) - 1)

    def earnings(self, x: Point, action: int) -> float:
        return action * (_marginal_return(x) - 1)

    def dominated(self, x: Point) -> range:
        """Where a unit returns more than a unit, holding any back costs every member."""
        return range(x["endowment"] if _marginal_return(x) > 1 else 0)
