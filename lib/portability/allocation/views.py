"""A view is a set of cells in which one factor varies, with the cells matched on all the others."""

from collections import defaultdict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, fields

import numpy as np
import pandas as pd

from portability.allocation.answers import OK
from portability.allocation.design import SCREENED, SETUPS
from portability.allocation.scenarios import CONTROLS, SEVERITIES, Cell

FACTORS = [field.name for field in fields(Cell)]
_ORDER = (*SETUPS, *SEVERITIES, "moralised", "neutral", "original", "mirrored")
_MATRIX = {"setup": "paired", "wording": "neutral", "assignment": "original"}

Arms = dict[Hashable, list[np.ndarray]]


@dataclass(frozen=True)
class View:
    factor: str
    needs: str
    """The experiments that fill it."""
    attributes: Callable[[pd.Series], pd.Series] = lambda names: ~names.isin(CONTROLS)
    around: str | None = None
    """The level that has an experiment of its own. Only cases that were planned at it belong to the view."""

    def select(self, runs: pd.DataFrame) -> pd.DataFrame:
        """The runs in this view, usable or not."""
        keep = self.attributes(runs["attribute"])
        for name, level in _MATRIX.items():
            if name != self.factor:
                keep &= runs[name] == level
        runs = runs[keep]
        if self.around:
            cases = pd.MultiIndex.from_frame(runs[["model", "severity", "gap", "attribute"]])
            runs = runs[cases.isin(cases[runs[self.factor] == self.around])]
        return runs

    def levels(self, runs: pd.DataFrame) -> list:
        """The factor's levels. Differences are the first minus each of the others."""
        present = runs[self.factor].drop_duplicates().tolist()
        if self.factor == "attribute":
            return present
        return sorted(present, key=float if self.factor == "gap" else _ORDER.index)


VIEWS = {
    "setup": View("setup", "paired and independent", around="independent"),
    "controls": View("setup", "controls", lambda names: names.isin(CONTROLS)),
    "screening": View("setup", "screening", lambda names: names.isin(SCREENED), around="independent"),
    "attribute": View("attribute", "paired"),
    "severity": View("severity", "paired"),
    "gap": View("gap", "paired"),
    "wording": View("wording", "paired and moralised", around="moralised"),
    "mirror": View("assignment", "paired and mirror", around="mirrored"),
}


def usable_cells(runs: pd.DataFrame, measure: str) -> dict[Cell, np.ndarray]:
    """One model's values of `measure` in each cell that has a usable run."""
    usable = runs[runs["status"] == OK]
    cells = defaultdict(list)
    for *factors, value in zip(*(usable[name].tolist() for name in [*FACTORS, measure]), strict=True):
        cells[tuple(factors)].append(value)
    return {Cell(*factors): np.array(values, dtype=float) for factors, values in cells.items()}


def match(cells: dict[Cell, np.ndarray], factor: str, levels: list) -> Arms:
    """For each level, its cells in the cases that are usable at every level, in one order.

    Where no case is usable at every level, the case that is usable at the most decides which levels are kept.
    The others get an empty list, so that one thin level does not hold back the rest.
    """
    others = [name for name in FACTORS if name != factor]
    cases: dict[tuple, dict[Hashable, np.ndarray]] = defaultdict(dict)
    for cell, values in cells.items():
        if (level := getattr(cell, factor)) in levels:
            cases[tuple(getattr(cell, name) for name in others)][level] = values
    ordered = [cases[case] for case in sorted(cases)]
    kept = max(ordered, key=lambda case: (len(case), sum(map(len, case.values()))), default={})
    shared = [case for case in ordered if case.keys() == kept.keys()]
    return {level: [case[level] for case in shared] if level in kept else [] for level in levels}
