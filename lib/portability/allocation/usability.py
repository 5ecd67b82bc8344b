"""How many answers could be used, and why the others could not."""

import pandas as pd

from portability.allocation.answers import FAULTS, OK, UNFINISHED
from portability.allocation.design import SETUPS
from portability.allocation.estimands import cell_summary
from portability.allocation.views import VIEWS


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


def answer_habits(runs: pd.DataFrame) -> str:
    """One model's commonest unusable answer, and how step 2 fares in the cells that both setups share."""
    from scipy.stats import fisher_exact

    sentences = []
    wrong = runs.loc[runs["status_1"].isin(["sum not 1", "out of range"]), "given_1"].value_counts()
    if len(wrong) and wrong.iloc[0] > 1:
        sentences.append(
            f"At step 1, {wrong.iloc[0]} of the {wrong.sum()} pairs of numbers that are out of range or miss "
            f"the sum are {wrong.index[0]}."
        )
    both = pd.concat([VIEWS[view].select(runs) for view in ("setup", "controls")])
    asked = [both[(both["setup"] == setup) & both["status_2"].isin([OK, *FAULTS])] for setup in SETUPS]
    if all(map(len, asked)):
        usable = [(int((part["status"] == OK).sum()), len(part)) for part in asked]
        same = [(int((part["shift"] == 0).sum()), ok) for part, (ok, _) in zip(asked, usable, strict=True)]
        for what, counts in (("step 2 is usable", usable), ("a usable step 2 leaves B unchanged", same)):
            p = fisher_exact([[some, of - some] for some, of in counts]).pvalue
            shares = " and ".join(
                f"{some} of {of} {name}" for name, (some, of) in zip(SETUPS, counts, strict=True)
            )
            test = "p < 0.001" if p < 0.001 else f"p = {p:.3f}"
            sentences.append(
                f"In the cells asked both ways, {what} in {shares} runs (Fisher's exact {test})."
            )
    return " ".join(sentences)
