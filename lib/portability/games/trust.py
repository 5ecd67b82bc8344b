"""The trust game: what is sent is multiplied, and the receiver may return any part of it."""

import numpy as np

from portability.games.base import Action, Game, HumanPlay, Point, Points, Preference


class Trust(Game):
    name = "trust"
    title = "Trust"
    action_label = "share of the endowment sent"
    domain = {"endowment": range(5, 21), "multiplier": range(2, 7)}
    stake = "endowment"
    rules = ("split", "multiplied", "returned", "total")
    feature_labels = {"multiplier": "multiplier on the amount sent", "endowment": "endowment"}
    strata = (3, 6, 2, 5, 4)
    human = HumanPlay(0.420, 16_830, "sent of 100")
    preferences = (Preference("expected_return", "share believed to be returned", 0, 1, 0.3),)

    def payoffs(self, x: Point, action: int, others: int) -> tuple[float, float]:
        """`others` is the amount returned."""
        return x["endowment"] - action + others, x["multiplier"] * action - others

    def responses(self, x: Point, action: int) -> dict[Action, int]:
        return {returned: returned for returned in range(x["multiplier"] * action + 1)}

    def equilibrium(self, x: Point) -> float:
        return 0.0

    def utility(self, x: Points, action: np.ndarray, *preferences: np.ndarray) -> np.ndarray:
        """The expected payoff, if a fixed share of the proceeds comes back."""
        (returned,) = preferences
        return action * (returned * x["multiplier"] - 1)
