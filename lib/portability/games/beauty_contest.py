"""The beauty contest: the guess nearest to a fraction of the mean guess wins. Ties share the prize."""

from collections.abc import Sequence
from fractions import Fraction

from portability.games.base import Action, Game, Point


class BeautyContest(Game):
    name = "beauty_contest"
    title = "Beauty contest"
    action_label = "guess, as a share of the upper limit"
    domain = {
        "percent": range(20, 100, 10),
        "players": range(3, 10),
        "limit": range(10, 31, 5),
        "prize": (12, 24, 36, 60),
    }
    rules = ("guess", "target", "winner", "tie")
    feature_labels = {
        "fraction": "fraction of the mean",
        "players": "players",
        "limit": "upper limit",
        "prize": "prize",
    }
    strata = (70, 30, 90, 50, 20, 80, 40, 60)

    def actions(self, x: Point) -> range:
        return range(x["limit"] + 1)

    def payoffs(self, x: Point, action: int, others: Sequence[int]) -> tuple[float, ...]:
        """`others` is each other player's guess."""
        guesses = (action, *others)
        target = Fraction(x["percent"] * sum(guesses), 100 * len(guesses))
        misses = [abs(guess - target) for guess in guesses]
        best = min(misses)
        return tuple(x["prize"] / misses.count(best) if miss == best else 0.0 for miss in misses)

    def responses(self, x: Point, action: int) -> dict[Action, list[int]]:
        return {each: [each] * (x["players"] - 1) for each in self.actions(x)}

    def features(self, x: Point) -> dict[str, float]:
        return {"fraction": x["percent"] / 100} | {name: x[name] for name in ("players", "limit", "prize")}

    def equilibrium(self, x: Point) -> float:
        """All guess 0. With whole numbers, a common guess just above 0 can be an equilibrium too."""
        return 0.0

    def stratum(self, x: Point) -> int:
        return x["percent"]
