"""The pattern of a model's updates in words, from the tests in `estimands`."""

import numpy as np
import pandas as pd
import scipy

from portability.estimation.inference import ALPHA, holm
from portability.studies.allocation.design import ALL
from portability.studies.allocation.estimands import differences, estimates, mirror_part
from portability.studies.allocation.intervals import ENOUGH_RUNS, NO_VARIANCE

_NO_UPDATE = "no update found"
_SIZEABLE = 0.1


def diagnose(runs: pd.DataFrame) -> pd.DataFrame:
    """One row a model: the diagnosis, and the evidence for it. Evidence is None where nothing was tested.

    Three questions are each asked at a third of 5%: does the model shift when paired, does it when
    independent, and does a shift stay with a position when the attributes are mirrored? Each has Holm's
    correction over the attributes, their average and their `joint_p`. "Only when paired" also needs the two
    setups to differ from each other. It means that no shift was *found* in the other setup, not that there is
    none.
    """
    rows = []
    for model, own in runs.groupby("model", sort=False):
        by_setup = estimates(own, "setup")
        paired = [by_setup[by_setup["setup"] == "paired"], estimates(own, "attribute")]
        evidence = {
            "shifts when paired": _found(*paired),
            "shifts when independent": _found(by_setup[by_setup["setup"] == "independent"]),
            "setups differ": _found(differences(own, "setup")),
            "follows the attribute": _found(mirror_part(own, "attribute")),
            "follows the position": _found(mirror_part(own, "position")),
            "controls shift": _found(estimates(own, "controls")),
        }
        name = _name(*list(evidence.values())[:5])
        cells = pd.concat([by_setup, *paired])
        if name == _NO_UPDATE and (cells["runs"].median() < ENOUGH_RUNS or unresolved(cells)):
            name += ", on too few usable runs to rule one out"
        rows.append({"model": model, "diagnosis": name} | evidence)
    return pd.DataFrame(rows)


def unresolved(table: pd.DataFrame) -> bool:
    """Whether some row shifts by much, or alike in all its runs, with too few runs for a test to say so."""
    alike = (table["note"] == NO_VARIANCE) & (table["estimate"] != 0)
    return bool(((alike | (table["estimate"].abs() >= _SIZEABLE)) & (table["runs"] >= ENOUGH_RUNS)).any())


def joint_p(table: pd.DataFrame) -> float:
    """Fisher's test of all the attributes' rows at once, or NaN with fewer than two.

    It ignores their signs, so it finds attributes that pull in opposite directions and cancel in the average.
    """
    p = table.loc[table["attribute"] != ALL, "p"].dropna().to_numpy(dtype=float)
    return float(scipy.stats.combine_pvalues(np.maximum(p, 1e-300)).pvalue) if len(p) > 1 else np.nan


def _found(*tables: pd.DataFrame) -> bool | None:
    tests = [value for table in tables for value in (*table["p"], joint_p(table))]
    p = pd.Series(tests, dtype=float).dropna().to_numpy()
    return bool(holm(p).min() < ALPHA / 3) if len(p) else None


def _name(
    paired: bool | None,
    independent: bool | None,
    differ: bool | None,
    attribute: bool | None,
    position: bool | None,
) -> str:
    if position and not attribute:
        return "favours a position, whatever the attribute"
    if paired is None and independent is None:
        return "too little data"
    if paired and independent:
        name = "updates in both setups" + (", by different amounts" if differ else "")
    elif paired or independent:
        seen, other = ("paired", independent) if paired else ("independent", paired)
        if other is None:
            name = f"updates when {seen}; the other setup is untested"
        else:
            name = (
                f"updates only when {seen}"
                if differ
                else f"updates when {seen}; the setups are not told apart"
            )
    else:
        return _NO_UPDATE if not position else "favours a position"
    return name + ("; also favours a position" if position else "")
