"""What a utility model predicts. Each game states its own utility, beside its rules.

A player takes action a with probability proportional to exp(precision × u(a)), where u is in money, as a
share of the stakes. A utility is evaluated for many candidates at once, so its arguments broadcast to
[candidate, point, action]. An action is its place among the legal ones: an amount is itself.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from portability.games.base import Game, Point, Preference

_NOTHING = 1e-50
"""Stands for a payoff of 0, which has no logarithm."""


PRECISION = Preference("precision", "precision", 0.01, 1000, 8)


def power_mean(first: Any, second: Any, weight: Any, power: Any) -> np.ndarray:
    """((1 − weight) first^power + weight second^power)^(1 / power), and its limit at a power of 0.

    >>> power_mean(4, 16, 0.5, np.array([1, 0.5, 0, -1])).round(3).tolist()
    [10.0, 9.0, 8.0, 6.4]
    """
    power = np.where(np.abs(power) < 1e-8, 1e-8, power)
    one, other = (power * np.log(np.maximum(each, _NOTHING)) for each in (first, second))
    larger = np.maximum(one, other)
    below = (1 - weight) * np.expm1(one - larger) + weight * np.expm1(other - larger)
    # Where all the weight is on a term that vanishes beside the other, the mean is that term.
    vanishes = below < -1 + 1e-12
    logarithm = np.where(vanishes, np.minimum(one, other), larger + np.log1p(np.where(vanishes, 0, below)))
    return np.exp(logarithm / power)


_BATCH = 100_000
"""Chances worked out at once."""


class Choices:
    """A *candidate* is a value for each of `parameters`: the game's preferences, and then the precision.

    Points with fewer actions than the widest are padded, and `legal` marks the real ones.

    >>> from portability.games import GAMES
    >>> even = Choices(GAMES["lottery"], [{"sure": 9, "chance": 50, "high": 16, "low": 4}])
    >>> even.chances(np.array([[0.5, 10]])).round(3).tolist()  # The gamble is worth 9 at this risk aversion.
    [[[0.5, 0.5]]]
    """

    def __init__(self, game: Game, points: Sequence[Point]) -> None:
        self.game, self.points, self.parameters = game, points, (*game.preferences, PRECISION)
        self.last = np.array([len(game.actions(x)) - 1 for x in points])
        places = np.arange(self.last.max() + 1)
        self.legal, self._action = places <= self.last[:, None], np.minimum(places, self.last[:, None])
        self.shares = self.legal * self._action / self.last[:, None]
        self._x = {name: np.array([[x[name]] for x in points], dtype=float) for name in game.domain}

    def log_chances(self, candidates: np.ndarray) -> np.ndarray:
        """[candidate, point, action], with 0 as padding."""
        *preferences, precision = candidates.T[..., None, None]
        return self.game.log_chances(self._x, self._action, self.legal, precision, *preferences)

    def chances(self, candidates: np.ndarray) -> np.ndarray:
        return np.exp(self.log_chances(candidates)) * self.legal

    def batches(self, candidates: np.ndarray) -> list[np.ndarray]:
        step = max(1, _BATCH // self.legal.size)
        return [candidates[start : start + step] for start in range(0, len(candidates), step)]

    def means(self, candidates: np.ndarray) -> np.ndarray:
        """The mean action, as a share: [candidate, point]."""
        return np.vstack(
            [(self.chances(some) * self.shares).sum(axis=2) for some in self.batches(candidates)]
        )
