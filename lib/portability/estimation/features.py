"""Payoff features as numbers: a label becomes one indicator a level, and every column is standardised.

Standardising makes every fit, even one with more coefficients than draws, blind to a feature's unit.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from portability.estimation import columns, limits


def read_features(data: pd.DataFrame, names: Sequence[Any]) -> list[np.ndarray]:
    """Each feature as floats, or as integer codes if it holds labels. A wholly blank one is constant."""
    features = []
    for name in names:
        values = columns.column(data, name)
        parsed = columns.numbers_if_any(values)
        if parsed is None:
            parsed = columns.complete_labels(values)[0]
        elif np.isnan(parsed).all():
            parsed = np.zeros(len(parsed))
        columns.refuse_blanks(name, np.isnan(parsed))
        features.append(parsed)
    return features


def design_matrix(features: Sequence[np.ndarray]) -> np.ndarray:
    """[point, column], without constant columns. With no other column, one of zeros."""
    points = len(features[0])
    width = sum(1 if values.dtype.kind == "f" else len(np.unique(values)) for values in features)
    advice = "Use fewer features, or features with fewer labels."
    limits.check(width, limits.COEFFICIENTS, "coefficients to fit", advice)
    limits.check(width * points, limits.NUMBERS, "feature values", advice)
    matrix = np.column_stack(
        [values if values.dtype.kind == "f" else values[:, None] == np.unique(values) for values in features]
    ).astype(float)
    matrix = matrix[:, np.ptp(matrix, axis=0) > 1e-13 * np.abs(matrix).max(axis=0)]
    if not matrix.size:
        return np.zeros((points, 1))
    matrix /= np.abs(matrix).max(axis=0)
    return (matrix - matrix.mean(axis=0)) / matrix.std(axis=0)
