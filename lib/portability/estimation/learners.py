"""The behavioural models other than least squares.

A learner takes features [point, column], mean actions [deal, point], weights [point] and the features to
predict at, and returns predictions [deal, prediction].
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from portability import settings
from portability.errors import PortabilityError

MODELS = ("linear", "logistic", "tree")
TREE_DEPTH = 2
RIDGE = 1e-3
"""The logistic penalty, for each point. It only keeps the fit finite where choices separate perfectly."""

Learner = Callable[[np.ndarray, np.ndarray, np.ndarray, np.ndarray], np.ndarray]


def read_model(model: Any) -> Any:
    if isinstance(model, str):
        return settings.read_setting("model", model, settings.one_of("model", MODELS))
    if isinstance(model, type) or not all(hasattr(model, name) for name in ("fit", "predict", "get_params")):
        raise PortabilityError(
            f"model must be {', '.join(MODELS)} or a scikit-learn estimator such as Ridge(), not {model!r}."
        )
    return model


def model_name(model: Any) -> str:
    return model if isinstance(model, str) else type(model).__name__


def learner(model: Any) -> Learner:
    if isinstance(model, str):
        return {"logistic": _logistic, "tree": _tree}[model]
    return partial(_estimator, *_prepare(model))


def _logistic(features: np.ndarray, means: np.ndarray, weight: np.ndarray, at: np.ndarray) -> np.ndarray:
    """Fractional logit by Newton's method, for all deals at once."""
    from scipy.special import expit

    rows, at = (np.column_stack([np.ones(len(part)), part]) for part in (features, at))
    share = weight / weight.sum()
    penalty = np.diag([1e-9] + [RIDGE] * features.shape[1])
    coefficients = np.zeros((len(means), rows.shape[1]))
    for _ in range(100):
        fitted = expit(coefficients @ rows.T)
        slope = ((means - fitted) * share) @ rows - coefficients @ penalty
        curvature = (rows.T * (fitted * (1 - fitted) * share)[:, None]) @ rows + penalty
        step = np.linalg.solve(curvature, slope[..., None])[..., 0]
        longest = np.abs(step).max(axis=1, keepdims=True)
        coefficients += step / np.maximum(1, longest / 2)
        if longest.max() < 1e-6:
            break
    return expit(coefficients @ at.T)


def _tree(features: np.ndarray, means: np.ndarray, weight: np.ndarray, at: np.ndarray) -> np.ndarray:
    from sklearn import config_context
    from sklearn.tree import DecisionTreeRegressor

    features, at = features.astype(np.float32), at.astype(np.float32)
    tree = DecisionTreeRegressor(max_depth=TREE_DEPTH, random_state=0)
    with config_context(skip_parameter_validation=True, assume_finite=True):
        return np.array(
            [
                tree.fit(features, row, weight, check_input=False).predict(at, check_input=False)
                for row in means
            ]
        )


def _prepare(model: Any) -> tuple[Any, str | None]:
    """A seeded copy of a user's estimator, and the keyword by which it takes weights, if it does."""
    from sklearn.base import clone, is_classifier
    from sklearn.utils.validation import has_fit_parameter

    model = last = clone(model)
    unseeded = [key for key, value in model.get_params().items() if "random_state" in key and value is None]
    model.set_params(**dict.fromkeys(unseeded, 0))
    keyword: str | None = "sample_weight"
    if hasattr(model, "steps"):
        step, last = model.steps[-1]
        keyword = f"{step}__sample_weight"
    if not has_fit_parameter(last, "sample_weight"):
        keyword = None
    if is_classifier(model) and not (keyword and hasattr(model, "predict_proba")):
        raise PortabilityError(
            f"{model_name(last)} lacks sample weights or probabilities. Use the regressor of the same family."
        )
    return model, keyword


def _estimator(
    model: Any,
    keyword: str | None,
    features: np.ndarray,
    means: np.ndarray,
    weight: np.ndarray,
    at: np.ndarray,
) -> np.ndarray:
    from sklearn.base import clone, is_classifier

    def predict(mean: np.ndarray) -> np.ndarray:
        if np.ptp(mean) == 0:
            return np.full(len(at), mean[0])
        if not is_classifier(model):
            return np.ravel(
                clone(model).fit(features, mean, **({keyword: weight} if keyword else {})).predict(at)
            )
        # A point with mean m is a 0 of weight 1 - m and a 1 of weight m.
        weights = {str(keyword): np.concatenate([weight * (1 - mean), weight * mean])}
        fitted = clone(model).fit(np.tile(features, (2, 1)), np.repeat([0, 1], len(mean)), **weights)
        return fitted.predict_proba(at)[:, 1]

    try:
        predictions = np.array([predict(mean) for mean in means])
    except ValueError as error:
        cause = str(error).strip().splitlines()[0]
        raise PortabilityError(
            f"{model_name(model)} failed on {len(features)} payoff points: {cause}"
        ) from error
    if not np.isfinite(predictions).all():
        raise PortabilityError(
            f"{model_name(model)} predicted a value that is not a number. Use another model."
        )
    return predictions
