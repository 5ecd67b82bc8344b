"""The ultimatum game: offer part of a pie. After a rejection each side gets its fallback."""

from portability.games.base import Action, Game, HumanPlay, Point


class Ultimatum(Game):
    name = "ultimatum"
    title = "Ultimatum"
    action_label = "share of the pie offered"
    domain = {"pie": range(6, 21), "own_fallback": range(7), "other_fallback": range(11)}
    rules = ("offer", "accepted", "rejected")
    feature_labels = {
        "other_fallback_share": "responder's fallback, as a share of the pie",
        "own_fallback_share": "proposer's fallback, as a share of the pie",
        "pie": "pie",
    }
    strata = (0, 2, 1)
    human = HumanPlay(0.443, 5_993, "offered of 100")

    def actions(self, x: Point) -> range:
        return range(x["pie"] + 1)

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
