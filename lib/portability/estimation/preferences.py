"""The answers in economic terms, by framing and pooled: the utility model's fit, and what they cost.

A fit always returns numbers, also for a subject that reads no payoff: "always half" is what one altruist
would do, and "always gamble" what one risk lover would. So a number is given only where the answers follow
the fitted model from one payoff point to the next, and where its interval stays clear of the bounds.
docs/preferences.md gives the rules in full.

A cost needs no fitted model. A shortfall is not a mistake: it is also the price of caution, or of a gift.
"""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import scipy

from portability.estimation.columns import combine
from portability.estimation.inference import ALPHA, SMALL_RESPONSE, holm, margin, t_test
from portability.estimation.likelihood import Likelihood
from portability.estimation.played import Over, Played
from portability.games.base import Game, Point

EXACT_DRAWS = 100
"""An exact cell gives an interval no narrower than so many draws would."""
_STRICT = 0.005
_BLIND_POWERS = (-1, -2, 1, 2)
_ON_BOUND = 1e-4


class Status(StrEnum):
    IDENTIFIED = "identified"
    TOO_FEW = "not identified: too few answers"
    DESIGN = "not identified: the payoff points vary too little"
    NO_RESPONSE = "not identified: the answers do not follow changes in the payoffs"
    POOR_FIT = "not identified: the model fits no better than ignoring the payoffs"
    ON_BOUND = "not identified: on its bound"
    OPEN = "not identified: its interval reaches a bound"
    NO_UTILITY = "not identified: it depends on a preference that is not"
    MIXED = "not identified: the framings differ, and a pooled fit takes that for noise"


class Response(NamedTuple):
    """How the mean action follows the fitted one, beyond what a subject that reads no payoff could do."""

    p_value: float
    size: float
    explained: float


class Estimate(NamedTuple):
    """In the unit cube."""

    status: Status
    value: float = np.nan
    low: float = np.nan
    high: float = np.nan
    freedom: float = np.nan


def _weights(answers: Played, likelihood: Likelihood) -> np.ndarray:
    shape = likelihood.choices.legal.shape
    flat = np.bincount(answers.point * shape[1] + answers.action, answers.weight, shape[0] * shape[1])
    return flat.reshape(shape)


@dataclass(frozen=True)
class Fit:
    likelihood: Likelihood
    answers: Played
    start: np.ndarray

    @cached_property
    def _peak(self) -> tuple[np.ndarray, float]:
        return self.likelihood.maximise(_weights(self.answers, self.likelihood), self.start)

    @cached_property
    def _draws(self) -> Played:
        """A row a draw, with its mean action."""
        rows, (draw, first) = self.answers, combine(self.answers.draw)
        weight = np.bincount(draw, rows.weight)
        own = {"weight": weight, "share": np.bincount(draw, rows.weight * rows.share) / weight}
        return Played(**vars(rows.where(first)) | own)

    def _beyond_blind(self, values: np.ndarray) -> tuple[np.ndarray, int]:
        """What is left of values [draw, column] by the best blind rule, and that rule's coefficients.

        A blind subject has a level in each framing, and its share may be a curve in the number of legal
        actions, as that of "always 10" is. The more payoff points there are, the freer the curve.
        """
        draws = self._draws
        framing, last = combine(draws.framing)[0], self.likelihood.choices.last[draws.point]
        powers = _BLIND_POWERS[: max(len(np.unique(draws.point)) // 5, 1)]
        both = np.column_stack([np.power.outer(last / last.max(), powers), values])
        totals = np.column_stack([np.bincount(framing, draws.weight * column) for column in both.T])
        both = both - (totals / np.bincount(framing, draws.weight)[:, None])[framing]
        curve, values = np.hsplit(both, [len(powers)])
        curve, root = curve * (np.ptp(curve, axis=0) > 1e-9), np.sqrt(draws.weight)[:, None]
        coefficients, _, rank, _ = np.linalg.lstsq(curve * root, values * root, rcond=1e-9)
        return values - curve @ coefficients, 1 + int(rank)

    def could_respond(self, tried: np.ndarray) -> bool:
        """Whether any of some players, with mean actions [player, point], would differ from a blind one."""
        left = self._beyond_blind(tried.T[self._draws.point])[0]
        return bool(np.average(left**2, axis=0, weights=self._draws.weight).max() >= SMALL_RESPONSE**2)

    @cached_property
    def response(self) -> Response:
        draws, over = self._draws, self.answers.over()
        weight, predicted = draws.weight, self.likelihood.means(self._peak[0][None])[0, draws.point]
        left, blind = self._beyond_blind(np.column_stack([predicted, draws.share]))
        (fitted, actual), spread = left.T, weight @ left[:, 0] ** 2
        if over is None or spread < 1e-12 * weight.sum():
            return Response(1.0, 0.0, np.nan)
        slope = weight @ (fitted * actual) / spread
        errors = actual - slope * fitted

        point = combine(draws.point)[0]
        at_point = np.bincount(point, weight)

        def by_point(values: np.ndarray) -> float:
            return (np.bincount(point, weight * values) ** 2 / at_point).sum()

        # What the model misses at a point is the only noise in an exact distribution.
        if draws.exact.all():
            squares, freedom, unit = by_point(errors), len(at_point) - blind - 1, Over.POINTS
        else:
            levels = len(np.unique(draws.framing)) + blind
            squares, freedom, unit = weight @ errors**2, weight.sum() - levels, Over.DRAWS
        (robust,), units = draws.variance((fitted * errors)[None], over if over is Over.PEOPLE else unit)
        variance = max(squares / max(freedom, 1) / spread, robust / spread**2, 1e-24)
        # The pattern that is tested was itself fitted, with one degree of freedom for each preference.
        chosen = self.likelihood.size - 1
        p_value = scipy.special.fdtrc(chosen, max(min(freedom, units), 1), slope**2 / variance / chosen)
        explained = 1 - by_point(draws.share - predicted) / max(by_point(actual), 1e-24)
        return Response(p_value if slope > 0 else 1.0, slope * np.sqrt(spread / weight.sum()), explained)

    def status(self, tried: np.ndarray, level: float) -> Status:
        if self.answers.over() is None:
            return Status.TOO_FEW
        if not self.could_respond(tried):
            return Status.DESIGN
        if self.response.p_value > level or self.response.size < SMALL_RESPONSE:
            return Status.NO_RESPONSE
        return Status.IDENTIFIED if self.response.explained > 0 else Status.POOR_FIT

    def estimates(self) -> list[Estimate]:
        """Profile intervals, widened by the ratio of the sandwich variance to the model's own."""
        likelihood, answers, (peak, height) = self.likelihood, self.answers, self._peak
        weights, over = _weights(answers, likelihood), answers.over() or Over.DRAWS
        free = np.abs(peak - 0.5) < 0.5 - _ON_BOUND
        own = np.linalg.pinv(likelihood.information(weights, peak) * np.outer(free, free), hermitian=True)
        by_point = over in (Over.POINTS, Over.FRAMINGS)
        scores = likelihood.scores(weights, peak, free, leave_point_out=by_point)
        sandwich, freedom = answers.variance(own @ scores[answers.point, answers.action].T, over)
        least, quantile = 1 / EXACT_DRAWS if answers.exact.all() else 1.0, margin(1, freedom)
        if answers.exact.all():  # Then the sandwich is all there is, and it may rest on a few of the points.
            fewer = np.clip(likelihood.deciding_points(weights, peak, free) - 1, 2, freedom)
            sandwich = sandwich * (np.array([margin(1, each) for each in fewer]) / quantile) ** 2
        found = []
        for which in range(likelihood.size):
            if not free[which]:
                found.append(Estimate(Status.ON_BOUND))
                continue
            variance, guess = own[which, which], 0.01 * np.eye(likelihood.size)[which]
            widening = max(least, sandwich[which] / variance) if variance > 0 else least
            if variance > 0 and (distance := quantile * np.sqrt(widening * variance)) < 0.25:
                guess = distance * own[which] / variance
            loss = widening * quantile**2 / 2
            low, high = (
                likelihood.reach(weights, peak, height, which, side * guess, loss) for side in (-1, 1)
            )
            inside = low > 0 and high < 1
            found.append(
                Estimate(Status.IDENTIFIED, peak[which], low, high, freedom)
                if inside
                else Estimate(Status.OPEN)
            )
        # The precision multiplies a utility, and means nothing while that is unknown.
        if found[-1].status is Status.IDENTIFIED and any(
            each.status is not Status.IDENTIFIED for each in found
        ):
            found[-1] = Estimate(Status.NO_UTILITY)
        return found


def _differ(pooled: Fit, by_framing: list[Fit]) -> bool:
    """A likelihood-ratio test of one fit against a fit for each framing. It takes draws as independent."""
    asked = [fit for fit in by_framing if len(fit.answers.weight)]
    if pooled.answers.person is not None or len(asked) < 2:
        return False
    gain = max(sum(fit._peak[1] for fit in asked) - pooled._peak[1], 0)
    draws = EXACT_DRAWS if pooled.answers.exact.all() else 1
    return bool(scipy.special.chdtrc((len(asked) - 1) * pooled.likelihood.size, 2 * gain * draws) < ALPHA)


def preferences(game: Game, answers: Played, points: list[Point], names: list[Any]) -> pd.DataFrame:
    """A row for each parameter: pooled, and then in each of the framings that `names` lists."""
    parameters = [*(each.name for each in game.preferences), "precision"]
    parts = [answers, *(answers.where(answers.framing == framing) for framing in range(len(names)))]
    estimates = [[Estimate(Status.TOO_FEW)] * len(parameters) for _ in parts]
    explained = np.full(len(parts), np.nan)
    scale: Callable[[np.ndarray], np.ndarray] = np.asarray
    if points:
        likelihood = Likelihood(game, points)
        starts = likelihood.starts(np.array([_weights(part, likelihood) for part in parts]))
        tried, level, scale = likelihood.means(likelihood.grid[2::7]), _STRICT, likelihood.values
        fits = list(map(Fit, [likelihood] * len(parts), parts, starts))
        for row, fit in enumerate(fits):
            status = fit.status(tried, level)
            identified = status is Status.IDENTIFIED
            estimates[row] = fit.estimates() if identified else [Estimate(status)] * len(parameters)
            if identified:
                explained[row] = fit.response.explained
            if not row:
                # Among many framings one passes by chance, unless the subject is known to read the payoffs.
                level = ALPHA if status in (Status.IDENTIFIED, Status.POOR_FIT) else _STRICT / len(names)
        if estimates[0][-1].status is Status.IDENTIFIED and _differ(fits[0], fits[1:]):
            estimates[0][-1] = Estimate(Status.MIXED)
    return _table(estimates, scale, parameters, names, [part.over() for part in parts], explained)


def _table(
    estimates: list[list[Estimate]],
    scale: Callable[[np.ndarray], np.ndarray],
    parameters: list[str],
    names: list[Any],
    overs: list[Over | None],
    explained: np.ndarray,
) -> pd.DataFrame:
    value, low, high, freedom = np.array([[each[1:] for each in row] for row in estimates]).transpose(2, 0, 1)
    reference, p_values = np.full((2, *value.shape), np.nan)
    for which in range(len(parameters)):
        known = np.flatnonzero(~np.isnan(value[1:, which])) + 1, which
        if len(known[0]) > 1:
            reference[known], p_values[known] = _shifts(value[known], low[known], high[known], freedom[known])
    adjusted, status = holm(p_values.ravel()), [each.status.value for row in estimates for each in row]
    table = {
        "framing": np.repeat(np.array([None, *names], dtype=object), len(parameters)),
        "pooled": np.arange(value.size) < len(parameters),
        "parameter": parameters * len(estimates),
        **{name: scale(own).ravel() for name, own in {"estimate": value, "low": low, "high": high}.items()},
        "over": np.repeat([over and over.value for over in overs], len(parameters)),
        "status": status,
        "explained": np.repeat(explained, len(parameters)),
        "shift": (scale(value) - scale(reference)).ravel(),
        "p_holm": adjusted,
        "moved": adjusted <= ALPHA,
    }
    return pd.DataFrame(table)


def _shifts(
    value: np.ndarray, low: np.ndarray, high: np.ndarray, freedom: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """What each framing is held against, and the p-value: the median framing or, of two, the other one.

    One odd framing leaves the median where it was, so it does not make the others look odd too. A standard
    error is read off the side of the interval that faces the comparison.
    """
    reference = value[::-1] if len(value) == 2 else np.full(len(value), np.median(value))
    quantile = np.array([margin(1, each) for each in freedom])
    error = np.where(value > reference, value - low, high - value) / quantile
    typical = np.median((high - low) / (2 * quantile))
    theirs = error[::-1] if len(value) == 2 else typical * np.sqrt(np.pi / 2 / len(value))
    return reference, np.array(list(map(t_test, value - reference, np.hypot(error, theirs), freedom)))


_COLUMNS = ["framing", "pooled", "money_lost", "share_lost", "to_framing", "low", "high", "over", "dominated"]


def _costs(game: Game, x: Point, width: int) -> np.ndarray:
    """Of each action: its shortfall, that as a share of the stakes, and whether it is dominated. Or NaN."""
    legal, dominated = game.actions(x), game.dominated(x)
    earned = np.array([game.earnings(x, action) for action in legal], dtype=float)
    lost = earned.max() - earned
    wrong = [action in dominated if dominated else np.nan for action in legal]
    costs = [lost, lost / game.stakes(x) if np.isfinite(lost).all() else lost, wrong]
    return np.pad(np.array(costs, dtype=float), ((0, 0), (0, width - len(legal))))


def _mean(values: np.ndarray, weight: np.ndarray) -> float:
    known = ~np.isnan(values)
    return float(np.average(values[known], weights=weight[known])) if known.any() else np.nan


def _to_framing(answers: Played, lost: np.ndarray, framing: int) -> dict[str, Any]:
    """How much more a framing loses than the others do at the same payoff points, with its interval."""
    own = answers.framing == framing
    shared = np.isin(answers.point, np.intersect1d(answers.point[own], answers.point[~own]))
    if not shared.any() or np.isnan(lost).any():
        return {}
    answers, lost, own = answers.where(shared), lost[shared], own[shared]
    point = np.unique(answers.point, return_inverse=True)[1]
    mine, theirs = (np.bincount(point, answers.weight * side) for side in (own, ~own))
    excess = lost - (np.bincount(point, answers.weight * ~own * lost) / theirs)[point]
    found = _mean(excess[own], answers.weight[own])
    if not (over := answers.where(own).over()):
        return {"to_framing": found}
    terms = np.where(own, excess - found, -excess * (mine / theirs)[point]) / mine.sum()
    (variance,), freedom = answers.variance(terms[None], over)
    if over is Over.PEOPLE:  # The framing's own participants may be few among many.
        few = answers.where(own).variance(terms[None, own], over)[1]
        variance, freedom = variance * (1 + 1 / few) / (1 + 1 / freedom), few
    half = margin(np.sqrt(variance), freedom)
    return {"to_framing": found, "low": found - half, "high": found + half, "over": over.value}


def money_lost(game: Game, answers: Played, points: list[Point], names: list[Any]) -> pd.DataFrame:
    """A row over all framings, and one for each of those that `names` lists."""
    width = max((len(game.actions(x)) for x in points), default=0)
    table = np.array([_costs(game, x, width) for x in points]).reshape(len(points), 3, width)
    costs = dict(
        zip(("money_lost", "share_lost", "dominated"), table[answers.point, :, answers.action].T, strict=True)
    )

    def means(keep: Any) -> dict[str, float]:
        return {name: _mean(own[keep], answers.weight[keep]) for name, own in costs.items()}

    rows: list[dict[str, Any]] = [{"framing": None, "pooled": True} | means(slice(None))]
    for framing, name in enumerate(names):
        against_others = _to_framing(answers, costs["share_lost"], framing)
        rows.append({"framing": name, "pooled": False} | means(answers.framing == framing) | against_others)
    return pd.DataFrame(rows, columns=_COLUMNS, dtype=object).astype(
        {"pooled": bool} | dict.fromkeys((*costs, "to_framing", "low", "high"), float)
    )
