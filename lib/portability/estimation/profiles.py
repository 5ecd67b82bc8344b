"""Intervals for the parameters of a fitted utility model.

Each is a profile of the likelihood. The likelihood takes the answers as independent and the model as right,
so the loss that it may take is widened by the ratio of the sandwich variance to the model's own.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from portability.estimation.climbing import Side, reach
from portability.estimation.fits import Fit
from portability.estimation.inference import margin
from portability.estimation.likelihood import Likelihood
from portability.estimation.played import EXACT_DRAWS, Over

ON_BOUND = 1e-4
_MOST_LEVERAGE = 0.95
_SOME_LAPSES = 0.005
"""With none, an unlikely answer makes the likelihood too steep to start from."""
_SOME_DOUBT = 0.01
_STEP_WIDENING = 7.35 / 3.84
"""A step can be put wherever the lapses happened to fall, so it fits chance better than a smooth curve does.

Its likelihood ratio has the distribution (1 − exp(−x / 2))², not chi-squared. These are their 95% points.
"""
_SAME_PEAK = 0.02
_SHORT_GUESS = 0.02
_LONGEST_GUESS = 0.2
"""Distances in the unit cube."""


class Intervals(NamedTuple):
    """For each parameter of one fit, in the unit cube."""

    low: np.ndarray
    high: np.ndarray
    freedom: float


class _Spread(NamedTuple):
    covariance: np.ndarray
    """As the model itself has it."""
    losses: np.ndarray
    """The log-likelihood that each parameter's interval may lose."""
    freedom: float


def intervals(likelihood: Likelihood, fits: list[Fit], *, only_preferences: bool = False) -> list[Intervals]:
    """The other parameters mean nothing while a preference is unknown, and then have no interval (NaN)."""
    spreads = [_spread(likelihood, fit) for fit in fits]
    sides = [side for number, fit in enumerate(fits) for side in _sides(number, fit, spreads[number])]
    survey = partial(likelihood.survey, np.array([fit.table for fit in fits]))
    least_start = np.append(np.zeros(likelihood.size - 1), _SOME_LAPSES)
    low, high = np.full((2, len(fits), likelihood.size), np.nan)

    def extend(chosen: list[Side]) -> None:
        ends = reach(survey, chosen, least_start, likelihood.soften)
        for side, end in zip(chosen, ends, strict=True):
            entry = side.table, side.parameter
            low[entry] = np.fmin(low[entry], end)
            high[entry] = np.fmax(high[entry], end)

    count = len(likelihood.choices.game.preferences)
    extend([side for side in sides if side.parameter < count])
    if not only_preferences:
        closed = ((low[:, :count] > 0) & (high[:, :count] < 1)).all(axis=1)
        extend([side for side in sides if side.parameter >= count and closed[side.table]])
    return [Intervals(low[number], high[number], spread.freedom) for number, spread in enumerate(spreads)]


def _spread(likelihood: Likelihood, fit: Fit) -> _Spread:
    answers, peak = fit.answers, fit.peaks[0]
    over, exact = answers.over() or Over.DRAWS, answers.exact.all()
    free = np.abs(peak - 0.5) < 0.5 - ON_BOUND
    information = likelihood.information(fit.table, peak) * np.outer(free, free)
    covariance = np.linalg.pinv(information, hermitian=True)
    scores = likelihood.scores(peak, free)
    by_point = np.zeros((fit.points.max() + 1, *information.shape))
    np.add.at(by_point, fit.points, likelihood.information_by_point(fit.table, peak, scores))

    def pulls(scores: np.ndarray) -> np.ndarray:
        """How far each answer moves each estimate: [parameter, row]."""
        return covariance @ scores[fit.rows, answers.action].T

    sandwich, freedom = answers.variance(pulls(scores), over)
    if over in (Over.POINTS, Over.FRAMINGS):
        # A fit bends toward the few points that decide it, and so hides what it misses there. Scores about
        # the fit to the other points show how much. They overstate sampling noise as much as the plain ones
        # understate it, so sampled answers take the geometric mean of the two.
        total = by_point.sum(axis=0)
        without = np.linalg.pinv(total - _MOST_LEVERAGE * by_point, hermitian=True)
        left_out = scores @ without[fit.points] @ total
        plain = answers.variance(pulls(scores), Over.POINTS)[0]
        shown = answers.variance(pulls(left_out), Over.POINTS)[0]
        sandwich = sandwich + np.maximum((shown if exact else np.sqrt(shown * plain)) - plain, 0)
    quantile = margin(1, freedom)
    if exact:  # Then the sandwich is all there is, and it may rest on a few of the points.
        fewer = np.clip(_deciding_points(by_point) - 1, 2, freedom)
        sandwich = sandwich * (np.array([margin(1, points) for points in fewer]) / quantile) ** 2

    variance = covariance.diagonal()
    known = free & (variance > 0)
    widening = np.divide(sandwich, variance, out=np.zeros_like(variance), where=known)
    widening[~known] = widening.max()
    # Along a flat ridge the sandwich is near 0 however the answers cluster, so the typical ratio is a floor.
    widening = np.maximum(widening, np.median(widening[known]) if known.any() else 0)
    if exact and _is_a_step(likelihood, fit):
        # A step passes through the few points on it, so only the lapses show how far the model misses.
        widening[:] = widening[-1]
    widening = np.maximum(widening, 1 / EXACT_DRAWS if exact else 1)
    draw_counts_for = float(EXACT_DRAWS if exact else 1)
    if over is Over.PEOPLE:  # A person's draws may only repeat each other.
        draw_counts_for = float(1 / np.median(widening))
    widening = widening * _for_few_answers(likelihood, fit, draw_counts_for)
    return _Spread(covariance, widening * quantile**2 / 2, freedom)


def _against(likelihood: Likelihood, fit: Fit) -> np.ndarray:
    """For each row, the chance of going against the likeliest action, other than by a lapse."""
    return 1 - likelihood.choices.without_lapses(likelihood.values(fit.peaks[:1]))[0].max(axis=1)


def _is_a_step(likelihood: Likelihood, fit: Fit) -> bool:
    """Whether the fit is in doubt at fewer payoff points than it has parameters, and so can meet them all."""
    in_doubt = (_against(likelihood, fit) > _SOME_DOUBT) & fit.table.any(axis=1)
    return len(np.unique(fit.points[in_doubt])) < likelihood.size


def _for_few_answers(likelihood: Likelihood, fit: Fit, draw_counts_for: float) -> float:
    """A further widening, where the parameters rest on few answers each.

    What tells is the answers that go against the likeliest action and are no lapses. The factor is 1 plus the
    number of parameters for each such answer that the fit expects, up to the factor of a step.
    """
    against = _against(likelihood, fit) * (1 - fit.peaks[0, -1])
    telling = against @ fit.table.sum(axis=1) * draw_counts_for
    return min(1 + likelihood.size / max(telling, 1), _STEP_WIDENING)


def _deciding_points(information: np.ndarray) -> np.ndarray:
    """For each parameter, how many equally telling payoff points the real ones amount to."""
    inverse = np.linalg.pinv(information.sum(axis=0), hermitian=True)
    parts = (inverse @ information @ inverse).diagonal(axis1=1, axis2=2)
    shares = parts / np.maximum(parts.sum(axis=0), 1e-300)
    return 1 / (shares**2).sum(axis=0).clip(1e-6, 1)


def _sides(number: int, fit: Fit, spread: _Spread) -> list[Side]:
    """Both ends for each parameter, from every peak that is high enough to lie inside its interval."""
    sides = []
    for rank, (peak, height) in enumerate(zip(fit.peaks, fit.heights, strict=True)):
        if any(np.abs(peak - higher).max() < _SAME_PEAK for higher in fit.peaks[:rank]):
            continue
        for parameter, loss in enumerate(spread.losses):
            left = loss - (fit.heights[0] - height)
            if left <= 0:
                continue
            guess = _SHORT_GUESS * np.eye(len(peak))[parameter]
            variance = spread.covariance[parameter, parameter]
            if not rank and variance > 0:
                move = np.sqrt(2 * loss / variance) * spread.covariance[parameter]
                guess = move * min(1, _LONGEST_GUESS / np.abs(move).max())
            sides += [Side(number, parameter, peak, height, left, sign * guess) for sign in (-1, 1)]
    return sides
