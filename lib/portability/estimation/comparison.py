"""Paired comparisons: two conditions on the cells that both have, with the framing as the unit.

TV and excess loss carry a bias that depends on the number of draws, so they are not compared between
conditions that differ in it. The divergence has no such bias.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from portability.errors import PortabilityError, TooFewAnswers
from portability.estimation import inference
from portability.estimation.analysis import Analysis
from portability.estimation.diagnosis import alike, read_measure
from portability.estimation.measures import Measures, jackknife

_FIGURES = ("first", "second", "difference", "low", "high", "p_value", "p_holm")
_LIKE_DRAWS = 1.25


def compare(pairs: Mapping[str, tuple[Analysis, Analysis]], measure: str = "divergence") -> pd.DataFrame:
    """A row for each named pair: `first`, `second`, their `difference` (first − second) with its 95% interval
    (`low`, `high`), `p_value`, and `p_holm` adjusted across the pairs. `note` says why a figure is NaN.

    `measure` is "divergence", "tv" or "excess_loss".
    """
    measure = read_measure(measure, "divergence")
    if not isinstance(pairs, Mapping) or not all(map(_is_pair, pairs.values())):
        raise PortabilityError(
            "compare takes a mapping from a name to two analyses: {'name': (first, second)}."
        )
    rows = []
    for name, pair in pairs.items():
        row = {"comparison": name, "measure": measure, "framings": 0, "points": 0}
        try:
            first, second = _matched(pair, measure)
            row |= _compare(first, second, measure)
        except TooFewAnswers:
            needs = " with repeated draws or exact scores" if measure == "divergence" else ""
            row["note"] = f"The two share too few framings and payoff points{needs}."
        rows.append(row)
    table = pd.DataFrame(rows, columns=["comparison", "measure", *_FIGURES, "framings", "points", "note"])
    return table.assign(p_holm=inference.holm(table["p_value"].to_numpy(dtype=float)))


def pooled(comparisons: pd.DataFrame) -> dict[str, float]:
    """One test of the mean difference over the rows of `compare` that have an interval, such as the games.

    The rows are taken as independent and fixed, so the degrees of freedom are Satterthwaite's.
    """
    rows = comparisons.dropna(subset="low")
    if rows.empty:
        return dict.fromkeys(_FIGURES[:-1], np.nan) | {"pooled": 0}
    freedom = np.minimum(rows["framings"].to_numpy(), inference.MOST_GROUPS) - 1
    margins = np.array([inference.margin(1, each) for each in freedom])
    variances = ((rows["high"] - rows["difference"]).to_numpy() / margins / len(rows)) ** 2 + 1e-60
    error, shared = variances.sum() ** 0.5, variances.sum() ** 2 / (variances**2 / freedom).sum()
    means = {name: float(rows[name].mean()) for name in _FIGURES[:3]}
    mean, half = means["difference"], inference.margin(error, shared)
    test = {"low": mean - half, "high": mean + half, "p_value": inference.t_test(mean, error, shared)}
    return means | test | {"pooled": len(rows)}


def _is_pair(pair: Any) -> bool:
    return (
        isinstance(pair, tuple | list) and len(pair) == 2 and all(isinstance(one, Analysis) for one in pair)
    )


def _cells(analysis: Analysis, measure: str, order: list[Any]) -> dict[tuple[Any, ...], int]:
    """The cells that the measure can use, by framing and point, with their numbers in this analysis."""
    draws, table = analysis.measures.draws, analysis._decisions.point_table
    described = table[order].astype(object)
    points = list(described.where(described.notna(), None).itertuples(index=False, name=None))
    usable = draws.exact | (draws.size > (measure == "divergence"))
    return {
        (draws.names[framing], points[point]): draws.source[framing] + _stride(analysis) * draws.points[point]
        for framing, point in zip(draws.framing[usable], draws.point[usable], strict=True)
    }


def _stride(analysis: Analysis) -> int:
    return len(analysis._decisions.framings)


def _matched(pair: tuple[Analysis, Analysis], measure: str) -> list[Measures]:
    first, second = (one._decisions for one in pair)
    scales = alike(first, second)
    if pair[0]._grid != pair[1]._grid:
        raise PortabilityError("Figures on different grids are not comparable. Use one levels and rounding.")
    if first.roles.point != second.roles.point:
        raise PortabilityError("The two analyses name their payoff points differently. Give both one point.")
    cells = [_cells(one, measure, list(first.point_table)) for one in pair]
    shared = cells[0].keys() & cells[1].keys()
    matched = []
    for one, own, scale in zip(pair, cells, scales, strict=True):
        numbers = one._decisions.framing + _stride(one) * one._decisions.point
        matched.append(one._variant(scale=scale, keep=np.isin(numbers, [own[cell] for cell in shared])))
    return matched


def _compare(first: Measures, second: Measures, measure: str) -> dict[str, Any]:
    if measure == "divergence" and not first.divergence.available:
        raise TooFewAnswers
    values, framings = (
        [one.value(measure) for one in (first, second)],
        min(one.units(measure).sum() for one in (first, second)),
    )
    row = {"first": values[0], "second": values[1], "framings": framings, "points": len(first.draws.points)}
    if measure != "divergence" and (unfair := _unfair(first, second)):
        return row | {"note": f"{unfair}, so their noise floors differ. Compare them on the divergence."}
    row["difference"] = difference = values[0] - values[1]
    if framings < inference.FEWEST_FRAMINGS:
        return row | {"note": f"An interval needs {inference.FEWEST_FRAMINGS} or more shared framings."}
    error, freedom = jackknife(measure, first, second)
    if np.isnan(error):
        return row | {"note": inference.HINGES_ON_ONE}
    half = inference.margin(error, freedom)
    row |= {"low": difference - half, "high": difference + half}
    return row | {"p_value": inference.t_test(difference, error, freedom), "note": ""}


def _unfair(first: Measures, second: Measures) -> str | None:
    if first.draws.exact.sum() != second.draws.exact.sum():
        return "One condition is exact where the other is sampled"
    fewer, more = sorted(one.draws.size.sum() for one in (first, second))
    return f"One condition has {fewer:,} draws and the other {more:,}" if more > _LIKE_DRAWS * fewer else None
