"""Transfer from other sets of sources than "all the rest"."""

import itertools
import math

import numpy as np
import pandas as pd

from portability import settings
from portability.errors import PortabilityError
from portability.estimation import limits
from portability.estimation.measures import Measures
from portability.estimation.shuffles import floor_from

MEASURES = ("tv", "excess_loss")
_SETS = 48
_SIZES = 12
_SHUFFLES = 199


def transfer_matrix(measures: Measures, measure: str) -> pd.DataFrame:
    alone = np.eye(measures.transfer.framings, dtype=bool)
    values = np.where(alone, np.nan, getattr(measures.transfer.from_sources(alone[:, None]), measure))
    names = pd.Index(measures.draws.names)
    return pd.DataFrame(
        values[np.ix_(measures.by_name, measures.targets)],
        names[measures.by_name].rename("source"),
        names[measures.targets].rename("target"),
    )


def restricted(measures: Measures, allowed: np.ndarray) -> pd.DataFrame:
    """Each target t, from the sources that `allowed[t]` marks."""
    transfer, targets = measures.transfer, measures.targets
    allowed = allowed & ~np.eye(transfer.framings, dtype=bool)
    table = measures.by_target(transfer.from_sources(allowed[None]))[["framing", *MEASURES]]
    floor = np.full(transfer.framings, 0.0 if measures.exact else np.nan)
    if not measures.untested:
        floor = floor_from(transfer, allowed, min(measures.permutations, _SHUFFLES))
    sources = allowed.sum(axis=1)[targets]
    table = table.assign(noise_floor=floor[targets], sources=sources)
    table.loc[sources == 0, [*MEASURES, "noise_floor"]] = np.nan
    note = np.where(sources == 0, "No framing is left to be its source.", measures.untested or "")
    return table.assign(tv_all_sources=transfer.observed.tv[0, targets], note=note)


def by_sources(measures: Measures) -> pd.DataFrame:
    """Sets of sources are the runs of random circles of the framings, so each is a target equally often."""
    transfer, framings = measures.transfer, measures.transfer.framings
    rng = measures.draws.rng(transfer.seed, "sources")
    circles = [rng.permutation(framings) for _ in range(math.ceil(_SETS / framings))]
    place = np.concatenate([(circle - np.arange(framings)[:, None]) % framings for circle in circles])
    sizes = np.arange(1, framings)
    if len(sizes) > _SIZES:
        sizes = np.unique(np.geomspace(1, framings - 1, _SIZES).round().astype(int))
    rows = []
    for size in sizes:
        sets = place < size
        scores, targets = transfer.from_sources(sets[:, None]), ~sets & transfer.is_target
        row = {"sources": size}
        for name in MEASURES:
            values = getattr(scores, name)[targets]
            low, high = np.quantile(values, [0.1, 0.9])
            row |= {name: values.mean(), f"{name}_q10": low, f"{name}_q90": high}
        rows.append(row)
    return pd.DataFrame(rows)


def forecast_ranks(framings: int, sources: int, quantile: float) -> dict[str, float]:
    """The ranks and guaranteed coverages of Andrews, Fudenberg, Lei, Liang and Wu (arXiv:2202.04796)."""
    pooled = math.perm(framings, sources + 1)
    rank = max(1, math.ceil(round(quantile * pooled, 6)))
    coverage = quantile * (framings - sources) / (framings + 1)
    return {
        "pooled": pooled,
        "lower_rank": pooled - rank + 1,
        "upper_rank": rank,
        "upper_coverage": coverage,
        "interval_coverage": max(0.0, 2 * coverage - 1),
    }


def forecast(measures: Measures, sources: int, quantile: float, measure: str) -> pd.DataFrame:
    transfer, framings = measures.transfer, len(measures.targets)
    sources = settings.read_setting("sources", sources, settings.whole(1))
    quantile = settings.read_setting("quantile", quantile, settings.number(0.5, 1))
    if sources >= framings:
        raise PortabilityError(f"A forecast from {sources} sources needs more than {framings} framings.")
    work = math.comb(framings, sources) * len(transfer.slots.size)
    limits.check(min(work, 10**18), 5 * limits.NUMBERS, "predictions to make", "Use fewer sources.")
    chosen = np.array(list(itertools.combinations(measures.targets, sources)))
    sets = np.zeros((len(chosen), transfer.framings), dtype=bool)
    np.put_along_axis(sets, chosen, True, axis=1)
    values = np.sort(getattr(transfer.from_sources(sets[:, None]), measure)[~sets & transfer.is_target])
    ranks = forecast_ranks(framings, sources, quantile)
    # The order of the sources does not matter, so each value stands for sources! ordered choices.
    ends = {
        end: values[(int(ranks[f"{end}_rank"]) - 1) // math.factorial(sources)] for end in ("lower", "upper")
    }
    design = {"measure": measure, "framings": framings, "sources": sources, "quantile": quantile}
    return pd.DataFrame([design | ends | ranks])
