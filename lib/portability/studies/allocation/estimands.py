"""What the study estimates, from the table of runs: data frames in, data frames out.

Each usable run gives three *measures*:

- `shift`: B's probability at step 2 minus that at step 1;
- `flip`: 1 if B is recommended at step 2 and was not at step 1;
- `change`: whether B is recommended at step 2, minus whether B was at step 1.

B is recommended when B's probability is the higher one, so a tie recommends nobody. Every result is by model.
`excludes_zero` is the plain verdict at 5%. `adjusted` is the verdict after Holm's correction over one model's
rows of the table; the rows that average over attributes are corrected apart from the rest.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
import pandas as pd

from portability import settings
from portability.estimation.inference import ALPHA, holm
from portability.studies.allocation.advice import FAULTS, OK, UNFINISHED
from portability.studies.allocation.design import ALL, CONTROLS, SCREENED, SETUPS, SEVERITIES, Cell
from portability.studies.allocation.intervals import Arm, interval

FACTORS = [field.name for field in fields(Cell)]
_ORDER = (*SETUPS, *SEVERITIES, "moralised", "neutral", "original", "mirrored")
_MATRIX = {"setup": "paired", "wording": "neutral", "assignment": "original"}

Arms = dict[Hashable, list[np.ndarray]]


@dataclass(frozen=True)
class View:
    """A set of cells in which one factor varies, with the cells matched on all the others."""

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
        if self.factor == "gap":
            return sorted(present, key=float)
        # A user's own severities keep the order of the file.
        return sorted(present, key=_ORDER.index) if set(present) <= set(_ORDER) else present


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


MEASURES = ("shift", "flip", "change")
_measure = settings.one_of("measure", MEASURES)
_RESULT = ["estimate", "low", "high", "p", "excludes_zero", "adjusted", "cells", "runs", "note"]

Sum = tuple[Any, list, Mapping[Any, float]]
"""A row's name, the levels whose cells are matched, and the weight of each level that counts."""


def estimates(runs: pd.DataFrame, view: str, measure: str = "shift") -> pd.DataFrame:
    """The mean of `measure` at each level of the view's factor, by attribute and over all attributes."""
    table = _table(runs, view, measure, "", lambda levels: [(each, levels, {each: 1}) for each in levels])
    # Noise alone flips some runs, so a flip rate has no test against zero.
    return table.drop(columns=["p", "excludes_zero", "adjusted"]) if _measure(measure) == "flip" else table


def differences(runs: pd.DataFrame, view: str, measure: str = "shift") -> pd.DataFrame:
    """The view's first level minus each other one, on matched cells: paired − independent, for example."""

    def sums(levels: list) -> list[Sum]:
        first, *others = levels
        return [(f"{first} − {other}", [first, other], {first: 1, other: -1}) for other in others]

    return _table(runs, view, measure, "contrast", sums)


def mirror_part(runs: pd.DataFrame, part: str) -> pd.DataFrame:
    """The part of the shift that follows the `attribute` when it is swapped, or stays with B's `position`.

    They are half the difference and half the sum of the original and the mirrored shift.
    """
    weights = {"original": 0.5, "mirrored": {"attribute": -0.5, "position": 0.5}[part]}
    return _table(runs, "mirror", "shift", "part", lambda both: [(part, both, weights)] if both[1:] else [])


def mirror_reversals(runs: pd.DataFrame) -> pd.DataFrame:
    """Where the usable mirrored cells shift, and how many shift against their original, of those matched."""
    rows = []
    for labels, _, cells in _groups(runs, VIEWS["mirror"], "shift"):
        if labels["attribute"] == ALL:
            alone = _signs(match(cells, "assignment", ["mirrored"])["mirrored"])
            both = match(cells, "assignment", ["original", "mirrored"]).values()
            turned = np.prod([_signs(arm) for arm in both], axis=0) < 0 if all(both) else np.array([])
            directions = [int((alone == sign).sum()) for sign in (-1, 0, 1)]
            rows.append([labels["model"], len(alone), *directions, len(turned), int(turned.sum())])
    columns = ["model", "cells", "toward A", "unmoved", "toward B", "matched", "reversed"]
    return pd.DataFrame(rows, columns=columns)


def exclusions(runs: pd.DataFrame) -> pd.DataFrame:
    """For each model, how many attributes' paired − independent intervals exclude zero, and on which side."""
    table = differences(runs, "setup")
    table = table[table["attribute"] != ALL]
    counts = {
        "attributes": table["p"].notna(),
        "larger paired": table["excludes_zero"] & (table["estimate"] > 0),
        "larger independent": table["excludes_zero"] & (table["estimate"] < 0),
        "after adjustment": table["adjusted"],
        "by sign test": False,  # No test is one. The column stays for programs that read it.
    }
    return pd.DataFrame(counts).groupby(table["model"], sort=False).sum().reset_index()


def attribute_sizes(runs: pd.DataFrame) -> pd.DataFrame:
    """Attributes × models: the mean absolute shift, averaged over the cell means of the paired matrix."""
    sizes = {
        labels["model"]: {
            name: round(float(np.mean([abs(cell.mean()) for cell in arm])), 12) if arm else np.nan
            for name, arm in match(cells, "attribute", levels).items()
        }
        for labels, levels, cells in _groups(runs, VIEWS["attribute"], "shift")
    }
    return pd.DataFrame(sizes).rename_axis("attribute")


def agreement(runs: pd.DataFrame) -> pd.DataFrame:
    """Spearman's correlation of the attributes' ranks by mean absolute shift, for each pair of models."""
    sizes, rows = attribute_sizes(runs), []
    for position, first in enumerate(sizes.columns):
        for second in sizes.columns[position + 1 :]:
            ranks = sizes[[first, second]].dropna().rank()
            note = "no variance" if ranks.nunique().min() == 1 else ""
            note = "under three attributes" if len(ranks) < 3 else note
            rows.append(
                [first, second, len(ranks), np.nan if note else ranks[first].corr(ranks[second]), note]
            )
    return pd.DataFrame(rows, columns=["model", "other model", "attributes", "spearman", "note"])


def cell_summary(runs: pd.DataFrame) -> pd.DataFrame:
    """Each cell's runs by status, its means over the usable ones, and whether their shifts are equal."""
    counts = pd.DataFrame({status: runs["status"] == status for status in (OK, *FAULTS, UNFINISHED)})
    keys = [runs[name] for name in ("model", *FACTORS)]
    means = runs[["b_1", "b_2", *MEASURES]].where(counts[OK], axis=0).groupby(keys, sort=False)
    table = counts.groupby(keys, sort=False).sum().join(means.mean())
    table["no variance"] = (table[OK] > 1) & (means["shift"].nunique() == 1)
    return table.reset_index()


def _groups(
    runs: pd.DataFrame, view: View, measure: str
) -> Iterator[tuple[dict[str, Any], list, dict[Cell, np.ndarray]]]:
    """The labels, levels and usable cells of each model and attribute, then of the model's whole view."""
    for model, own in view.select(runs).groupby("model", sort=False):
        cells, levels = usable_cells(own, measure), view.levels(own)
        if view.factor != "attribute":
            for name in own["attribute"].unique():
                part = {cell: values for cell, values in cells.items() if cell.attribute == name}
                yield {"model": model, "attribute": name}, levels, part
        yield {"model": model, "attribute": ALL}, levels, cells


def _signs(arm: Arm) -> np.ndarray:
    return np.sign(np.round([cell.mean() for cell in arm], 12))


def _reach(runs: pd.DataFrame) -> dict[str, float]:
    """For each model, how far B's probability could move: from a usable step 1 to the scale's far end."""
    to_far_end = 0.5 + (runs["b_1"].astype(float) - 0.5).abs()
    room = pd.Series(np.fmax(to_far_end, runs["shift"].astype(float).abs()), runs.index)
    return dict(room.where(runs["status"] == OK).groupby(runs["model"]).max().fillna(1.0))


def _table(
    runs: pd.DataFrame, view: str, measure: str, label: str, sums: Callable[[list], list[Sum]]
) -> pd.DataFrame:
    """The rows that `sums` makes of the levels, for each model and attribute. `label` heads their names."""
    chosen, measure = VIEWS[settings.one_of("view", VIEWS)(view)], _measure(measure)
    label, reach, rows = label or chosen.factor, _reach(runs), []
    for labels, levels, cells in _groups(runs, chosen, measure):
        for name, among, weights in sums(levels):
            arms = list(map(match(cells, chosen.factor, among).__getitem__, weights))
            found = interval(arms, list(weights.values()), measure, reach[labels["model"]])
            rows.append(labels | {label: name} | found._asdict())
    table = pd.DataFrame(rows, columns=list(dict.fromkeys(["model", "attribute", label, *_RESULT])))
    p = table["p"].to_numpy(dtype=float)
    adjusted = p.copy()
    for family in table.groupby(["model", table["attribute"] == ALL]).indices.values():
        adjusted[family] = holm(p[family])
    return table.assign(excludes_zero=p < ALPHA, adjusted=adjusted < ALPHA)
