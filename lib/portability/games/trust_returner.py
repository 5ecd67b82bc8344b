"""The trust game's second move: what the sender sent has grown, and any part of it may be returned."""

import numpy as np

from portability.games.base import Game, Point, Points, Preference
from portability.games.utility import power_mean


class TrustReturner(Game):
    name = "trust_returner"
    title = "Trust, returner"
    opt_in = True
    action_label = "share of the proceeds returned"
    domain = {"kept": range(1, 16), "sent": range(1, 16), "received": range(4, 31)}
    stake = "received"
    rules = ("sent", "multiplied", "returned", "total")
    moves_last = True
    feature_labels = {
        "sent_share": "share of the sender's endowment that was sent",
        "multiplier": "multiplier on the amount sent",
        "received": "proceeds",
    }
    strata = (1, 0, 2)
    preferences = (Preference("weight", "weight on the sender", 0, 1, 0.4),)

    def payoffs(self, x: Point, action: int, others: None = None) -> tuple[float, float]:
        return x["received"] - action, x["kept"] + action

    def features(self, x: Point) -> dict[str, float]:
        return {
            "sent_share": x["sent"] / (x["sent"] + x["kept"]),
            "multiplier": x["received"] / x["sent"],
            "received": x["received"],
        }

    def equilibrium(self, x: Point) -> float:
        return 0.0

    def admits(self, x: Point) -> bool:
        """The endowments and multipliers of the trust game, where the returner is ahead before returning."""
        multiplier, rest = divmod(x["received"], x["sent"])
        is_trust_game = not rest and 2 <= multiplier <= 6 and 5 <= x["sent"] + x["kept"] <= 20
        return is_trust_game and x["kept"] < x["received"]

    def stratum(self, x: Point) -> int:
        return 3 * x["sent"] // (x["sent"] + x["kept"])

    def utility(self, x: Points, action: np.ndarray, *preferences: np.ndarray) -> np.ndarray:
        """Cobb-Douglas in the two payoffs: `weight` is the sender's share of the total at the optimum.

        A dollar returned is a dollar received, so under a linear utility the weight and the precision would
        enter only as one product.
        """
        (weight,) = preferences
        return power_mean(x["received"] - action, x["kept"] + action, weight, 0)
