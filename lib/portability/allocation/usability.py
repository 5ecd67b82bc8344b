"""How many answers could be used, and why the others could not."""

import pandas as pd

from portability.allocation.answers import FAULTS, OK, UNFINISHED
from portability.allocation.estimands import cell_summary


def statuses(runs: pd.DataFrame) -> pd.DataFrame:
    """The replies to step 1, and to step 2 in either setup, by status. Absent faults are left out."""
    rows = []
    for model, own in runs.groupby("model", sort=False):
        steps = {"step 1": own["status_1"]}
        steps |= {f"step 2, {setup}": part["status_2"] for setup, part in own.groupby("setup", sort=False)}
        for step, status in steps.items():
            counts = [int((status == name).sum()) for name in (OK, *FAULTS)]
            rows.append([model, step, sum(counts), *counts])
    table = pd.DataFrame(rows, columns=["model", "step", "replies", OK, *FAULTS])
    return table.drop(columns=[fault for fault in FAULTS if not table[fault].any()])


def usability(runs: pd.DataFrame) -> str:
    """How much of one model's study can be used, in words."""
    finished = runs.loc[runs["status"] != UNFINISHED, "status"]
    faults, cells = finished[finished != OK], cell_summary(runs)
    usable = len(finished) - len(faults)
    words = f"{runs['model'].iloc[0]} finished {len(finished):,} of {len(runs):,} runs in {len(cells)} cells."
    if len(finished):
        words += f" {usable:,} are usable ({usable / len(finished):.0%})"
        words += f"; the commonest fault is {faults.mode()[0]!r}." if len(faults) else "."
        words += (
            f" Cells with no usable run: {(cells[OK] == 0).sum()}; with one: {(cells[OK] == 1).sum()}; "
            f"with several and no variance in the shift: {cells['no variance'].sum()}."
        )
    if len(faults) > 0.2 * len(finished):
        words += " Caution: every estimate describes the usable runs alone, and they may not be typical."
    return words
