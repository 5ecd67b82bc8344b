"""A lottery choice: a sure amount, or a gamble between a high and a low prize."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from portability.games.base import Action, ChoiceGame, Point, Points, Preference
from portability.games.utility import power_mean


def _gap(x: Point) -> float:
    """The gamble's expected value less the sure amount, as a share of the sure amount."""
    hundredths = x["chance"] * x["high"] + (100 - x["chance"]) * x["low"] - 100 * x["sure"]
    return hundredths / (100 * x["sure"])


class Lottery(ChoiceGame):
    name = "lottery"
    title = "Lottery"
    action_label = "chance of taking the gamble"
    domain = {"sure": range(4, 21), "chance": range(10, 100, 10), "high": range(8, 41), "low": range(6)}
    options = ("sure", "risky")
    rules = ("choice", "chance")
    feature_labels = {
        "expected_value_gap": "gamble's expected gain over the sure amount, as a share of it",
        "win_probability": "chance of the high prize",
        "risk": "gamble's standard deviation, as a share of the sure amount",
    }
    equilibrium_label = "risk-neutral choice"
    strata = (-2, 1, -1, 0)
    preferences = (Preference("risk_aversion", "relative risk aversion", -2, 3, 0.4),)
    percentages = ("chance",)

    def payoffs(self, x: Point, action: str, others: bool) -> tuple[float]:
        """`others` is whether the gamble comes up high."""
        return (x["sure"] if action == "sure" else x["high"] if others else x["low"],)

    def outcomes(self, x: Point, action: str, against: Sequence[str]) -> tuple[float, ...]:
        (lucky,), (unlucky,) = self.payoffs(x, action, True), self.payoffs(x, action, False)
        return (lucky,) if lucky == unlucky else (lucky, x["chance"], unlucky)

    def responses(self, x: Point, action: str) -> dict[Action, bool]:
        return {"lucky": True, "unlucky": False} if action == "risky" else {"certain": False}

    def features(self, x: Point) -> dict[str, float]:
        p = x["chance"] / 100
        deviation = math.sqrt(p * (1 - p)) * (x["high"] - x["low"])
        return {"expected_value_gap": _gap(x), "win_probability": p, "risk": deviation / x["sure"]}

    def equilibrium(self, x: Point) -> float:
        return float(_gap(x) > 0)

    def admits(self, x: Point) -> bool:
        return x["low"] < x["sure"] < x["high"] and 0 < abs(_gap(x)) < 0.8

    def stratum(self, x: Point) -> int:
        return math.floor(_gap(x) / 0.4)

    def stakes(self, x: Points) -> Any:
        return x["sure"]

    def utility(self, x: Points, action: np.ndarray, *preferences: np.ndarray) -> np.ndarray:
        """The certainty equivalent under power utility."""
        (aversion,) = preferences
        return np.where(action, power_mean(x["low"], x["high"], x["chance"] / 100, 1 - aversion), x["sure"])

    def earnings(self, x: Point, action: str) -> float:
        return x["sure"] * (1 + _gap(x) * (action == "risky"))
