"""Maximum likelihood for a game's utility model, and intervals from the profile of the likelihood.

The data are weights on the legal actions, [point, action]: counts, or probabilities. The search runs in the
unit cube, where a preference is a share of its range and the precision is on a log scale. It starts from the
best node of a grid, since the likelihood may have several peaks.

An interval holds the values at which the best fit loses at most `loss` in log-likelihood. Unlike a standard
error, that still means something where every choice agrees with the model, or two parameters trade off.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import scipy

from portability.games.base import Game, Point
from portability.games.utility import Choices

_STEP = 1e-5
_BEND = 1e-4
"""The steps of the differences that give slopes and curvatures."""
_MOST_LEVERAGE = 0.95
_NODES = {2: (21, 8), 3: (9, 9, 6)}
_START_PRECISION = (0.3, 0.85)
"""From about 0.3 to 180. Beyond that, the likelihood is too flat to start from."""


def lattice(*axes: np.ndarray) -> np.ndarray:
    return np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, len(axes))


class Likelihood:
    """A *place* is a candidate in the unit cube."""

    def __init__(self, game: Game, points: Sequence[Point]) -> None:
        self.choices = Choices(game, points)
        self.size = len(self.choices.parameters)
        self._low, self._high = np.array([(each.low, each.high) for each in self.choices.parameters]).T

    def values(self, places: np.ndarray) -> np.ndarray:
        values = self._low + places * (self._high - self._low)
        values[..., -1] = self._low[-1] * (self._high[-1] / self._low[-1]) ** places[..., -1]
        return values

    def means(self, places: np.ndarray) -> np.ndarray:
        return self.choices.means(self.values(places))

    def _log_chances(self, places: np.ndarray) -> np.ndarray:
        return self.choices.log_chances(self.values(places)).reshape(len(places), -1)

    @cached_property
    def grid(self) -> np.ndarray:
        *preferences, precisions = _NODES[self.size]
        inside = ((np.arange(nodes) + 0.5) / nodes for nodes in preferences)
        return lattice(*inside, np.linspace(*_START_PRECISION, precisions))

    def starts(self, weights: np.ndarray) -> np.ndarray:
        """The best node of the grid for each of several tables of weights."""
        flat = weights.reshape(len(weights), -1).T
        heights = np.vstack([self._log_chances(some) @ flat for some in self.choices.batches(self.grid)])
        return self.grid[heights.argmax(axis=0)]

    def maximise(
        self, weights: np.ndarray, start: np.ndarray, fixed: int | None = None
    ) -> tuple[np.ndarray, float]:
        """The best place and its log-likelihood, with one parameter held at its start if it is `fixed`."""
        free, total = np.flatnonzero(np.arange(self.size) != fixed), weights.sum()
        flat, axes = weights.ravel() / total, np.eye(self.size)[free]
        stencil = np.vstack([0 * start, axes, -axes]) * _STEP

        def whole(part: np.ndarray) -> np.ndarray:
            place = start.copy()
            place[free] = part
            return place

        # The first step is as long as a unit, so the cube is stretched to keep it near the start.
        def stretched(part: np.ndarray) -> tuple[float, np.ndarray]:
            around = np.clip(whole(part / 20) + stencil, 0, 1)
            heights = self._log_chances(around) @ flat
            up, down = slice(1, len(free) + 1), slice(len(free) + 1, None)
            return -heights[0], (heights[down] - heights[up]) / (around[up] - around[down]).sum(axis=1) / 20

        options = {"ftol": 1e-11, "gtol": 1e-7} if fixed is None else {"ftol": 1e-8, "gtol": 1e-5}
        found = scipy.optimize.minimize(
            stretched,
            20 * start[free],
            jac=True,
            method="L-BFGS-B",
            bounds=[(0, 20)] * len(free),
            options=options,
        )
        return whole(found.x / 20), -found.fun * total

    def _slopes(self, place: np.ndarray) -> np.ndarray:
        """Of each action's log chance: [parameter, point × action]."""
        up, down = (np.clip(place + side * _STEP * np.eye(self.size), 0, 1) for side in (1, -1))
        return (self._log_chances(up) - self._log_chances(down)) / (up - down).diagonal()[:, None]

    def scores(
        self, weights: np.ndarray, peak: np.ndarray, free: np.ndarray, *, leave_point_out: bool
    ) -> np.ndarray:
        """The slopes of each action's log chance in the `free` parameters: [point, action, parameter].

        A fit bends toward the few points that decide it, and so hides what it misses there. With
        `leave_point_out`, a point's slopes are about those at the fit to the other points.
        """
        scores = (self._slopes(peak).T * free).reshape(*weights.shape, -1)
        if not leave_point_out:
            return scores
        each = self._by_point(weights, peak, free)
        total = each.sum(axis=0)
        return scores @ np.linalg.pinv(total - _MOST_LEVERAGE * each, hermitian=True) @ total

    def _by_point(self, weights: np.ndarray, peak: np.ndarray, free: np.ndarray) -> np.ndarray:
        """The expected information: [point, parameter, parameter]."""
        scores = self.scores(weights, peak, free, leave_point_out=False)
        expected = self.choices.chances(self.values(peak[None]))[0] * weights.sum(axis=1, keepdims=True)
        return (scores * expected[..., None]).transpose(0, 2, 1) @ scores

    def deciding_points(self, weights: np.ndarray, peak: np.ndarray, free: np.ndarray) -> np.ndarray:
        """For each parameter, how many equally telling payoff points the real ones amount to."""
        each = self._by_point(weights, peak, free)
        inverse = np.linalg.pinv(each.sum(axis=0), hermitian=True)
        parts = (inverse @ each @ inverse).diagonal(axis1=1, axis2=2)
        return ((parts / np.maximum(parts.sum(axis=0), 1e-300)) ** 2).sum(axis=0).clip(1e-6, 1) ** -1

    def information(self, weights: np.ndarray, place: np.ndarray) -> np.ndarray:
        """The curvature of the log-likelihood, with its sign reversed."""
        centre = np.clip(place, 2 * _BEND, 1 - 2 * _BEND)
        rows = [
            self._slopes(centre - step) - self._slopes(centre + step) for step in _BEND * np.eye(self.size)
        ]
        matrix = np.array(rows) @ weights.ravel() / (2 * _BEND)
        return (matrix + matrix.T) / 2

    def reach(
        self, weights: np.ndarray, peak: np.ndarray, height: float, which: int, guess: np.ndarray, loss: float
    ) -> float:
        """Where parameter `which` first loses `loss`, or its bound. `guess` is a move toward there."""
        side = np.sign(guess[which])
        room = 1 - peak[which] if side > 0 else peak[which]
        near, far, distance = 0.0, np.inf, min(abs(guess[which]), room)
        start = np.clip(peak + guess * distance / abs(guess[which]), 0, 1)
        for attempt in range(30):
            start[which] = peak[which] + side * distance
            start, reached = self.maximise(weights, start, which)
            # The square root of the loss is nearly linear in the distance.
            ratio = np.sqrt(max(height - reached, 0) / loss)
            if ratio < 1 and distance >= room:
                return float(side > 0)
            near, far = (distance, far) if ratio < 1 else (near, distance)
            if abs(ratio - 1) < 0.02 and distance / ratio < room:
                return peak[which] + side * distance / ratio
            if far - near < 0.02 * near:
                break
            distance = min(distance / max(ratio, 0.25), room)
            if far < np.inf and (attempt > 2 or not near < distance < far):
                distance = (near + far) / 2
        return peak[which] + side * min(far, room)


_TABLE_NODES = {2: (61, 33), 3: (21, 21, 19)}
_LEAST_PRECISION = 0.2
"""On the unit scale: a precision of 0.1, at which every action is about as likely."""
_SURE = 1e-9
_CELLS = 2_000_000
"""Fits times nodes compared at once."""


class UtilityModel:
    """The model as the behavioural model of the transfer, where it is fitted thousands of times.

    It knows a payoff point by the game's features, and sees the mean action there. It maximises the
    likelihood of a choice with that mean: for a two-way choice that is the model's own likelihood, and for an
    amount a quasi-likelihood. The mean actions are tabulated once, over a grid of candidates. A fit takes the
    best node, and then a step of Fisher scoring along the table's slopes: three for a choice,
    whose mean is steeper.
    """

    def __init__(self, game: Game, points: Sequence[Point]) -> None:
        self._likelihood = Likelihood(game, points)
        self._numbers = {tuple(game.features(x).values()): number for number, x in enumerate(points)}
        self._shape = np.array(_TABLE_NODES[self._likelihood.size])
        self._steps = 3 if self._likelihood.choices.last.max() == 1 else 1

    def numbers(self, features: Sequence[np.ndarray]) -> np.ndarray:
        """The number of each payoff point, from its features [feature, point]."""
        known, numbers = np.array(list(self._numbers)), np.array(list(self._numbers.values()))
        return numbers[[np.abs(known - point).sum(axis=1).argmin() for point in np.transpose(features)]]

    def _odds(self, positions: np.ndarray) -> np.ndarray:
        """The log odds of the mean action, [position, point]. A position counts nodes along each axis."""
        places = positions / (self._shape - 1)
        places[:, -1] = _LEAST_PRECISION + (1 - _LEAST_PRECISION) * places[:, -1]
        means = np.clip(self._likelihood.means(places), _SURE, 1 - _SURE)
        return np.log(means / (1 - means))

    @cached_property
    def _table(self) -> tuple[np.ndarray, ...]:
        """By node: its position, the log odds, log(1 − mean), and the slopes of the odds."""
        nodes = lattice(*map(np.arange, self._shape)).astype(float)
        odds, axes = self._odds(nodes), tuple(range(len(self._shape)))
        slopes = np.stack(np.gradient(odds.reshape(*self._shape, -1), axis=axes), axis=-2)
        return nodes, odds, -np.logaddexp(0, odds), slopes

    def __call__(
        self, points: np.ndarray, means: np.ndarray, weight: np.ndarray, at: np.ndarray
    ) -> np.ndarray:
        nodes, odds, against, slopes = self._table
        own, base = odds[:, points].T, against[:, points] @ weight
        parts = np.array_split(means * weight, len(means) * len(odds) // _CELLS + 1)
        best = np.concatenate([(part @ own + base).argmax(axis=1) for part in parts])
        position, odds, top = nodes[best], odds[best], self._shape - 1
        for attempt in range(self._steps):
            odds = self._odds(position) if attempt else odds
            near = slopes[tuple(np.rint(position).astype(int).T)]
            fitted = scipy.special.expit(odds[:, points])
            score = (near[..., points] @ ((means - fitted) * weight)[..., None])[..., 0]
            # A parameter on its bound stays there if the fit pushes it outward.
            free = np.where(score > 0, position < top, position > 0)[..., None]
            along = near[..., points] * free
            information = (along * (fitted * (1 - fitted) * weight)[:, None]) @ along.transpose(0, 2, 1)
            ridge = 1e-4 * np.trace(information, axis1=1, axis2=2)[:, None, None] + 1e-9
            step = np.linalg.solve(information + ridge * np.eye(len(top)), score[..., None] * free)[..., 0]
            step = np.clip(
                step / np.maximum(1, np.abs(step).max(axis=1, keepdims=True)), -position, top - position
            )
            position = position + step
        return scipy.special.expit(odds[:, at] + (step[:, None] @ near[..., at])[:, 0])
