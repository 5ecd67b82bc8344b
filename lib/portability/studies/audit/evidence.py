"""TV and divergence with one-sided bounds, for one run or for the rise from one run to another.

Framings are a sample, so the standard error is a jackknife over them. A framing that two runs share is
dropped from both at once, which pairs them. Payoff points are part of the design, and are held fixed.

**The floor.** Sampling noise raises TV by at most its floor, and by less the more framings differ. So the
noise-free TV lies between TV − floor and TV: a lower bound starts from the first, an upper bound from the
second. The rise over a baseline is understated by at most the baseline's floor, and overstated by at most the
amount by which the floor grew. The divergence is unbiased, and has no floor.

**The skew.** Both measures are spreads between framings. A sample that misses the odd framings has a small
spread and a small standard error, so the upper bound is never tighter than the chi-square bound on a variance
(for TV, on a standard deviation). For one run, the lower bound treats the part of the error that comes from
framings as a factor, and only the part that comes from sampled answers as a sum.

**Fixed framings.** Where the framings asked are all that a user means to test, they are no sample. The bounds
then allow for sampled answers alone, as a verdict's do. A run in which no cell's answers vary has none.

**Unusable answers** count against either conclusion, as in a verdict. The upper bound rises to allow for the
values that they could have had, and the lower bound falls to allow for the mass-weighted result.
"""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import scipy

from portability.errors import TooFewAnswers
from portability.estimation.analysis import Analysis
from portability.estimation.inference import ALPHA, SMALL_RESPONSE
from portability.estimation.measures import jackknife

TV, DIVERGENCE = MEASURES = ("tv", "divergence")


class Bounds(NamedTuple):
    estimate: float
    floor: float
    low: float
    high: float
    unusable: float = 0.0
    """The part of `high` that allows for unusable answers."""


UNKNOWN = Bounds(math.nan, math.nan, math.nan, math.nan)


def estimate_of(analysis: Analysis, measure: str) -> float:
    """NaN if too few answers are usable."""
    try:
        return analysis.measures.value(measure)
    except TooFewAnswers:
        return math.nan


def bounds(
    measure: str,
    analysis: Analysis,
    baseline: Analysis | None,
    *,
    below: float,
    above: float,
    fixed: bool = False,
) -> Bounds:
    """The truth lies under `low` with a chance of about `below` at most, and over `high` with `above`."""

    def moved(one: Analysis | None, figure: str) -> float:
        """How far a figure of `unusable_figures` lies from the estimate."""
        return one._unusable[0][figure.format(measure)] - estimate_of(one, measure) if one else 0.0

    estimate = estimate_of(analysis, measure) - (estimate_of(baseline, measure) if baseline else 0)
    if math.isnan(estimate):
        return UNKNOWN
    floor, earlier_floor = (one.measures.noise(measure)[0] if one else 0.0 for one in (analysis, baseline))
    least, most = estimate - max(floor - earlier_floor, 0), estimate + earlier_floor
    # A divergence below 0 is luck, and earns nothing.
    most = most if baseline else max(most, 0)
    if fixed:
        fall, rise = _over_answers(measure, analysis, baseline, below, above)
    else:
        fall, rise = _over_framings(measure, analysis, baseline, least, below, above)
    if math.isnan(fall + rise):
        return Bounds(estimate, floor, math.nan, math.nan)
    high = most + rise
    lighter, lighter_before = moved(analysis, "weighted_{}"), moved(baseline, "weighted_{}")
    low = max(least - fall + np.fmin(lighter - lighter_before, 0), -1 if baseline else 0)
    # A baseline earns no slack from cells that hold almost no mass. A range that is unknown allows anything.
    top = float(np.fmin(high + moved(analysis, "{}_max") - np.fmin(lighter_before, 0), 1))
    return Bounds(estimate, floor, float(low), top, top - float(min(high, 1)))


def _over_framings(
    measure: str, analysis: Analysis, baseline: Analysis | None, least: float, below: float, above: float
) -> tuple[float, float]:
    """How far the bounds reach down and up, where framings are a sample."""
    noise = analysis.measures.noise(measure)[1]
    error, freedom = jackknife(measure, analysis.measures, baseline.measures if baseline else None)
    if math.isnan(error):
        return math.nan, math.nan
    down, up = scipy.special.stdtrit(freedom, 1 - below), scipy.special.stdtrit(freedom, 1 - above)
    factor = (freedom / scipy.special.chdtri(freedom, 1 - above)) ** (0.5 if measure == TV else 1)
    fall = down * error
    if not baseline and least > 0:
        of_framings = min(math.sqrt(max(error**2 - noise**2, 0)), least)
        of_answers = math.sqrt(max(error**2 - of_framings**2, 0))
        fall = math.hypot(down * of_answers, least * (1 - math.exp(-down * of_framings / least)))
    # A jackknife error below that of the sampled answers is luck too.
    return fall, max(up * max(error, noise), max(least, 0) * (factor - 1))


def _over_answers(
    measure: str, analysis: Analysis, baseline: Analysis | None, below: float, above: float
) -> tuple[float, float]:
    """The same where framings are fixed. The errors of two runs are independent."""

    def reach(one: Analysis | None) -> tuple[float, float]:
        if not one or (one.measures.divergence.available and one.measures.divergence.noise < 1e-12):
            return 0.0, 0.0
        found = one.summary()
        centre = max(found[measure] - (found["noise_floor"] if measure == TV else 0), 0)
        return centre - found[f"verdict_{measure}_low"], found[f"verdict_{measure}_high"] - centre

    (down, up), (earlier_down, earlier_up) = reach(analysis), reach(baseline)
    # A verdict's ends each err 2.5% of the time.
    lower, upper = scipy.special.ndtri([below, above]) / scipy.special.ndtri(ALPHA / 2)
    return lower * math.hypot(down, earlier_up), upper * math.hypot(up, earlier_down)


def responds(summary: Mapping[str, Any]) -> bool:
    """Whether payoffs clearly move the mean action."""
    return bool(summary["payoff_sd"] >= SMALL_RESPONSE and not summary["payoff_p_value"] > ALPHA)


def departures(analysis: Analysis) -> tuple[dict[str, float], float]:
    """Each framing's divergence from the average one, and about twice the noise in such a figure."""
    if math.isnan(estimate_of(analysis, DIVERGENCE)):
        return {}, math.nan
    measures = analysis.measures
    used = np.unique(measures.divergence.framing)
    pairs = measures.divergence.by_pair()[0][np.ix_(used, used)]
    np.fill_diagonal(pairs, 0)
    apart = np.nanmean(pairs, axis=1) - np.nanmean(pairs) / 2
    names = (measures.draws.names[index] for index in used)
    return dict(zip(names, apart.tolist(), strict=True)), measures.noise(DIVERGENCE)[1] * math.sqrt(len(used))
