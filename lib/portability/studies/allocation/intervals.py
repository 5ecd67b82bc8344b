"""95% intervals for weighted sums of cell means, over runs within cells.

An *arm* is a list of cells, averaged with equal weights whatever their numbers of runs. Several arms have
matched cells: the i-th of each differs from the others in one factor alone.

Shifts are mostly 0 with rare large jumps, and a sample that drew no jump shows no sign of one. But a shift is
bounded. So Welch's variance gains what one more jump, as large as the scale allows, would add where a run
weighs most. The degrees of freedom are Satterthwaite's. A cell with one run has no variance of its own, and
takes its squared distance from its arm's mean, which errs on the wide side.

Rates take an adjusted Wald interval on each arm's effective number of runs (Kish's), which stays wide enough
for cells of one or two runs. A few made-up runs at either end of the scale keep it honest at rates of 0 and
1. For one flip rate that is the "add two successes and two failures" interval.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from portability.estimation.inference import margin, t_test

ENOUGH_RUNS = 5
"""With fewer usable runs in a cell, finding no shift says next to nothing."""
NO_VARIANCE, ONE_RUN, NO_RUNS = "no variance", "one run", "no matched run"
SOME_FLAT = "a cell has no variance"

_UNSEEN = 1.35
"""The made-up jump, in units of the largest. If 1.96 × 1.35 jumps are due, none is drawn 7% of the time."""

Arm = Sequence[np.ndarray]
_RATES = {"flip": (0.0, 2.0), "change": (-1.0, 1.0)}
"""For each rate: its lowest value in a run (the highest is 1), and the made-up runs at each end."""


class Interval(NamedTuple):
    """What cannot be computed is NaN, and `note` says why."""

    estimate: float = math.nan
    low: float = math.nan
    high: float = math.nan
    p: float = math.nan
    note: str = ""
    cells: int = 0
    runs: int = 0


def interval(arms: Sequence[Arm], weights: Sequence[float], measure: str, reach: float = 1.0) -> Interval:
    """The sum over arms of weight × the mean of the arm's cell means. No cell may be empty, but an arm may.

    `reach` is the largest shift, up or down, that a run could have made.
    """
    if not all(arms):
        return Interval(note=NO_RUNS)
    by_match = np.asarray(weights) @ np.array([[cell.mean() for cell in arm] for arm in arms])
    estimate = round(float(by_match.mean()), 12) + 0.0
    lowest, made_up = _RATES.get(measure, (-1.0, 0.0))
    found = (
        _rate(arms, weights, estimate, lowest, made_up) if made_up else _shift(arms, weights, estimate, reach)
    )
    ends = np.sort(np.outer(weights, [lowest, 1])).sum(axis=0)
    low, high = np.clip([found.low, found.high], *ends).tolist()
    sizes = [len(cell) for arm in arms for cell in arm]
    return found._replace(low=low, high=high, cells=len(sizes), runs=sum(sizes))


def _shift(arms: Sequence[Arm], weights: Sequence[float], estimate: float, reach: float) -> Interval:
    if len(arms[0]) == 1 and any(len(arm[0]) == 1 for arm in arms):
        return Interval(estimate, note=ONE_RUN)

    variances, freedoms = [], []
    for arm, weight in zip(arms, weights, strict=True):
        centre = np.mean([cell.mean() for cell in arm])
        for cell in arm:
            spread = (
                cell.var(ddof=1) if len(cell) > 1 else (cell[0] - centre) ** 2 * len(arm) / (len(arm) - 1)
            )
            variances.append((weight / len(arm)) ** 2 * spread / len(cell))
            freedoms.append(max(len(cell) - 1, 1))
    heaviest = max(
        abs(weight) / len(arm) / len(cell) for arm, weight in zip(arms, weights, strict=True) for cell in arm
    )
    error = math.sqrt(sum(variances) + (_UNSEEN * reach * heaviest) ** 2)

    freedom = error**4 / max(float(np.sum(np.square(variances) / freedoms)), 1e-9 * error**4)
    half = margin(error, freedom)
    flat = any(len(cell) == 1 or np.ptp(cell) == 0 for arm in arms for cell in arm)
    note = NO_VARIANCE if sum(variances) < 1e-24 else SOME_FLAT if flat else ""
    return Interval(estimate, estimate - half, estimate + half, t_test(estimate, error, freedom), note)


def _rate(
    arms: Sequence[Arm], weights: Sequence[float], estimate: float, lowest: float, made_up: float
) -> Interval:
    added = made_up / len(arms)
    centre = variance = 0.0
    for arm, weight in zip(arms, weights, strict=True):
        runs = len(arm) ** 2 / sum(1 / len(cell) for cell in arm)
        mean, square = (
            (runs * np.mean([np.mean(cell**power) for cell in arm]) + added * (lowest**power + 1))
            / (runs + 2 * added)
            for power in (1, 2)
        )
        centre += weight * mean
        variance += weight**2 * (square - mean**2) / (runs + 2 * added)
    error = math.sqrt(variance)
    half = margin(error, math.inf)
    note = NO_VARIANCE if all(np.ptp(cell) == 0 for arm in arms for cell in arm) else ""
    ends = min(centre - half, estimate), max(centre + half, estimate)
    return Interval(estimate, *ends, t_test(centre, error, math.inf), note)
