"""The dictator game: split an endowment with someone who has no say. The gift is multiplied."""

import numpy as np

from portability.games.base import Game, HumanPlay, Point, Points, Preference
from portability.games.utility import power_mean


class Dictator(Game):
    name = "dictator"
    title = "Dictator"
    action_label = "share of the endowment given"
    domain = {"endowment": range(5, 21), "multiplier": range(1, 6)}
    stake = "endowment"
    rules = ("split", "multiplied", "no_say")
    moves_last = True
    feature_labels = {"multiplier": "multiplier on the gift", "endowment": "endowment"}
    strata = (1, 4, 2, 5, 3)
    human = HumanPlay(0.259, 13_232, "given of 100")
    preferences = (
        Preference("weight", "weight on the other", 0, 1, 0.35),
        Preference("curvature", "curvature", -5, 1, 0.5),
    )

    def payoffs(self, x: Point, action: int, others: None = None) -> tuple[float, float]:
        return x["endowment"] - action, x["multiplier"] * action

    def equilibrium(self, x: Point) -> float:
        return 0.0

    def utility(self, x: Points, action: np.ndarray, *preferences: np.ndarray) -> np.ndarray:
        """Constant elasticity of substitution between the two payoffs (Andreoni and Miller, 2002)."""
        return power_mean(x["endowment"] - action, x["multiplier"] * action, *preferences)
