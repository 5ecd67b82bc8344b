"""Behavioural models: many fits at once, each predicting the mean action, clipped to [0, 1].

Slots fall into *groups* (framings, or folds of framings). A fit is a row of weights over the groups, which
each draw of the group carries. `which[r, g]` is the fit that predicts group g in arrangement r. A predictor
maps the slots' total actions [deal, slot] to predictions [arrangement × deal, slot].

Least squares takes the solution of least norm where features are constant or collinear. Every other model
sees one row a payoff point: its standardised features, its mean action, and a weight that averages 1.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from portability.estimation.learners import learner

Predictor = Callable[[np.ndarray], np.ndarray]

_NO_VARIANCE = 1e-11


@dataclass(frozen=True)
class Groups:
    design: np.ndarray  # [point, column]
    point: np.ndarray  # [slot]
    size: np.ndarray  # [slot]
    group: np.ndarray  # [slot]
    count: int

    def predictor(self, model: Any, weights: Any, which: np.ndarray) -> Predictor:
        if isinstance(model, str) and model == "linear":
            return self._least_squares(weights, which)
        return lambda totals: self._one_by_one(model, weights, which, totals)

    @cached_property
    def _blocks(self) -> tuple[Any, Any, np.ndarray]:
        """The design with a block of columns for each group, its transpose, and each group's X'X."""
        from scipy.sparse import csr_array

        rows = np.column_stack([np.ones(len(self.point)), self.design[self.point]])
        slots, width = rows.shape
        place = np.add.outer(self.group * width, np.arange(width))
        blocks = csr_array(
            (rows.ravel(), place.ravel(), np.arange(slots + 1) * width), shape=(slots, self.count * width)
        )
        across = blocks.T
        return blocks, across, (across @ (rows * self.size[:, None])).reshape(self.count, -1)

    def _least_squares(self, weights: Any, which: np.ndarray) -> Predictor:
        blocks, across, moments = self._blocks
        width = self.design.shape[1] + 1
        solve = _solvers((weights @ moments).reshape(-1, width, width))

        def predict(totals: np.ndarray) -> np.ndarray:
            products = weights @ (across @ totals.T).reshape(self.count, -1)
            coefficients = solve @ products.reshape(len(solve), width, -1)
            arranged = coefficients[which].transpose(1, 2, 0, 3).reshape(self.count * width, -1)
            return np.clip((blocks @ arranged).T, 0, 1)

        return predict

    def _one_by_one(self, model: Any, weights: Any, which: np.ndarray, totals: np.ndarray) -> np.ndarray:
        from scipy.sparse import csr_array

        learn, weights = learner(model), csr_array(weights)
        fit_of_slot = which[:, self.group]
        predictions = np.zeros((*fit_of_slot.shape, len(totals)))
        for fit in np.unique(fit_of_slot):
            row = slice(*weights.indptr[fit : fit + 2])
            weight = np.bincount(weights.indices[row], weights.data[row], self.count)[self.group]
            used = np.flatnonzero(weight)
            if not len(used):
                continue
            used = used[np.argsort(self.point[used], kind="stable")]
            points, first = np.unique(self.point[used], return_index=True)
            mass = np.add.reduceat(weight[used] * self.size[used], first)
            means = np.add.reduceat(weight[used] * totals[:, used], first, axis=1) / mass
            asked = np.nonzero(fit_of_slot == fit)
            at = self.design[self.point[asked[1]]]
            # Rounding keeps the order of summation from settling a tree's ties.
            predictions[asked] = learn(
                self.design[points], np.round(means, 12).clip(0, 1), np.round(mass / mass.mean(), 12), at
            ).T
        return np.clip(predictions.transpose(0, 2, 1).reshape(-1, len(self.point)), 0, 1)


def _solvers(moments: np.ndarray) -> np.ndarray:
    """For each X'X, with the intercept first, the matrix that maps X'y to the coefficients."""
    total = moments[:, :1, :1]
    total = np.where(total > 0, total, 1.0)
    moments = moments / total
    mean = moments[:, 1:, :1]
    variances, axes = np.linalg.eigh(moments[:, 1:, 1:] - mean * mean.transpose(0, 2, 1))
    real = variances > _NO_VARIANCE * np.maximum(1, variances[:, -1:])
    inverse = np.divide(1, variances, out=np.zeros_like(variances), where=real)
    centred = np.concatenate([-mean.transpose(0, 2, 1) @ axes, axes], axis=1)
    solve = (centred * inverse[:, None]) @ centred.transpose(0, 2, 1)
    solve[:, 0, 0] += 1
    return solve / total
