"""The ultimatum game: offer part of a pie. After a rejection each side gets its fallback."""

import numpy as np

from portability.games.base import Action, Game, HumanPlay, Point, Points, Preference

_DOUBT = 0.05
"""The scale of the proposer's doubt about the threshold, as a share of the pie."""


class Ultimatum(Game):
    name = "ultimatum"
    title = "Ultimatum"
    action_label = "share of the pie offered"
    domain = {"pie": range(6, 21), "own_fallback": range(7), "other_fallback": range(11)}
    stake = "pie"
    rules = ("offer", "accepted", "rejected")
    feature_labels = {
        "other_fallback_share": "responder's fallback, as a share of the pie",
        "own_fallback_share": "proposer's fallback, as a share of the pie",
        "pie": "pie",
    }
    strata = (0, 2, 1)
    human = HumanPlay(0.443, 5_993, "offered of 100")
    preferences = (Preference("threshold", "threshold believed of the responder", -0.5, 1, 0.15),)

    def payoffs(self, x: Point, action: int, others: bool) -> tuple[float, float]:
        """`others` is whether the responder accepts."""
        return (x["pie"] - action, action) if others else (x["own_fallback"], x["other_fallback"])

    def responses(self, x: Point, action: int) -> dict[Action, bool]:
        return {"accepts": True, "rejects": False}

    def features(self, x: Point) -> dict[str, float]:
        return {
            "other_fallback_share": x["other_fallback"] / x["pie"],
            "own_fallback_share": x["own_fallback"] / x["pie"],
            "pie": x["pie"],
        }

    def equilibrium(self, x: Point) -> float:
        """The subgame-perfect offer, to a responder who accepts when indifferent."""
        return x["other_fallback"] / x["pie"]

    def admits(self, x: Point) -> bool:
        """Some agreement leaves both sides strictly better off."""
        return x["own_fallback"] + x["other_fallback"] + 2 <= x["pie"]

    def stratum(self, x: Point) -> int:
        return min(2, 5 * x["other_fallback"] // x["pie"])

    def utility(self, x: Points, action: np.ndarray, *preferences: np.ndarray) -> np.ndarray:
        """The expected gain over the fallback.

        The responder is believed to need their own fallback and a further share of the pie, which is logistic
        around `threshold`.
        """
        (threshold,) = preferences
        lead = (action - x["other_fallback"]) / x["pie"]
        accepted = (1 + np.tanh((lead - threshold) / (2 * _DOUBT))) / 2
        return accepted * (x["pie"] - action - x["own_fallback"])
