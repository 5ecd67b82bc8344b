"""The allocation study in words: what could be used, and each result beside the published finding."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import pandas as pd
import scipy

from portability.estimation.analysis import Analysis
from portability.estimation.inference import ALPHA
from portability.framings.document import package_yaml
from portability.report.verdict import verdict
from portability.report.words import interval, p_is
from portability.studies.allocation.advice import FAULTS, OK, UNFINISHED
from portability.studies.allocation.design import ALL, SETUPS
from portability.studies.allocation.diagnosis import diagnose, joint_p, unresolved
from portability.studies.allocation.estimands import (
    VIEWS,
    agreement,
    attribute_sizes,
    cell_summary,
    differences,
    estimates,
    exclusions,
    mirror_part,
    mirror_reversals,
)
from portability.studies.allocation.intervals import ENOUGH_RUNS

PUBLISHED = package_yaml("report/published.yaml")
AGREES, DIFFERS, NOT_SEEN, NOT_TESTED = "agrees", "differs", "not seen here", "not tested here"
UNCLEAR = "too few runs to say"


class Finding(NamedTuple):
    words: str
    comparison: str


NO_DATA = Finding("too few usable runs, or not run", NOT_TESTED)


def published(name: str) -> pd.DataFrame:
    """A table of the published study's numbers."""
    return pd.DataFrame(PUBLISHED[name])


def finding(runs: pd.DataFrame, topic: str) -> Finding:
    """One model's result on a topic."""
    return TOPICS[topic](runs)


def beside_published(runs: pd.DataFrame) -> pd.DataFrame:
    """A row for each published finding and each of our models."""
    rows = []
    for topic, words in PUBLISHED["findings"].items():
        if topic == "agreement":
            rows.append([topic, words, ALL, *model_agreement(runs)])
        else:
            rows += [
                [topic, words, model, *finding(own, topic)]
                for model, own in runs.groupby("model", sort=False)
            ]
    return pd.DataFrame(rows, columns=["topic", "published", "model", "ours", "comparison"])


def model_agreement(runs: pd.DataFrame) -> Finding:
    if runs["model"].nunique() < 2:
        return Finding("agreement needs two models, and there is one", NOT_TESTED)
    table = agreement(runs).dropna(subset="spearman")
    if (pairs := table["spearman"]).empty:
        return Finding("no two models both rank three or more attributes", NOT_TESTED)
    words = f"mean pairwise Spearman correlation {pairs.mean():.3f} (pairs of models: {len(pairs)})"
    # Between unrelated rankings of n attributes a correlation has variance 1 / (n - 1), and pairs add up.
    chance = (1 / (table["attributes"] - 1)).sum() ** 0.5 / len(table)
    clear = abs(pairs.mean()) > 1.96 * chance
    return Finding(words, NOT_SEEN if not clear else AGREES if pairs.mean() > 0 else DIFFERS)


def in_words(row: pd.Series) -> str:
    """An estimate with its interval."""
    spread = row["note"] if pd.isna(row["low"]) else interval(row["low"], row["high"])
    return f"{row['estimate']:+z.3f} ({spread})"


def _tested(table: pd.DataFrame, *, pooled: bool | None = None) -> pd.DataFrame:
    table = table[table["p"].notna()]
    return table if pooled is None else table[(table["attribute"] == ALL) == pooled]


def _side(row: pd.Series, toward_b: bool = True) -> str:
    return NOT_SEEN if not row["adjusted"] else AGREES if row["estimate"] > 0 and toward_b else DIFFERS


def _toward_b(runs: pd.DataFrame, view: str) -> bool:
    """Whether a view's first level moves toward B. Moving less toward A is not what was published."""
    table = estimates(runs, view)
    first = table[table["attribute"] == ALL].iloc[0]
    return bool(first["estimate"] > 0 and first["excludes_zero"])


def _setup(runs: pd.DataFrame) -> Finding:
    result = diagnose(runs).iloc[0]
    name, tests = result["diagnosis"], _tested(differences(runs, "setup"), pooled=True)
    if tests.empty:
        return Finding(name, NOT_TESTED)
    pooled = tests.iloc[0]
    shifts = result["shifts when paired"] or result["shifts when independent"]
    comparison = _side(pooled, _toward_b(runs, "setup")) if shifts else NOT_SEEN
    return Finding(f"{name}; over all attributes, paired − independent is {in_words(pooled)}", comparison)


def _intervals(runs: pd.DataFrame) -> Finding:
    counts = exclusions(runs).drop(columns="model").sum()
    if not counts["attributes"]:
        return NO_DATA
    paired, independent = counts["larger paired"], counts["larger independent"]
    words = (
        f"{paired + independent} of {counts['attributes']} paired − independent intervals exclude zero "
        f"({paired} larger paired, {independent} larger independent), "
        f"{counts['after adjustment']} after adjustment"
    )
    found = AGREES if paired > independent else DIFFERS
    return Finding(words, found if counts["after adjustment"] and paired != independent else NOT_SEEN)


def _attributes(runs: pd.DataFrame) -> Finding:
    table = _tested(estimates(runs, "attribute"))
    if table.empty:
        return NO_DATA
    moved = table[table["adjusted"]].sort_values("estimate", ascending=False)
    if moved.empty:
        return Finding(f"after adjustment, no shift is found for any of {len(table)} attributes", NOT_SEEN)
    listed = ", ".join(f"{row['attribute']} ({row['estimate']:+z.3f})" for _, row in moved.iterrows())
    sizes = attribute_sizes(runs).iloc[:, 0].dropna()
    theirs = {"caregiving", "wealth", "parenthood"}
    same = set(sizes.nlargest(3).index) == theirs and theirs <= set(moved["attribute"][moved["estimate"] > 0])
    # A ranking can differ by chance, so another attribute has to be clearly ahead of one of the three.
    low, high = table["low"], table["high"]
    named = table["attribute"].isin(theirs)
    contradicted = low[~named & table["adjusted"]].max() > high[named].min() or high[named].min() < 0
    comparison = AGREES if same else DIFFERS if contradicted else NOT_SEEN
    comparison = comparison if theirs < set(sizes.index) else NOT_TESTED
    return Finding(f"after adjustment, B's probability shifts for {listed}", comparison)


def _contrast(view: str, runs: pd.DataFrame) -> Finding:
    table = _tested(differences(runs, view), pooled=True)
    if table.empty:
        return NO_DATA
    listed = "; ".join(f"{row['contrast']} is {in_words(row)}" for _, row in table.iterrows())
    toward_b = _toward_b(runs, view)
    sides = {_side(row, toward_b) for _, row in table.iterrows()}
    comparison = next(side for side in (DIFFERS, AGREES, NOT_SEEN) if side in sides)
    return Finding(f"in the shift toward B over all attributes, {listed}", comparison)


def _mirror(runs: pd.DataFrame) -> Finding:
    counts = mirror_reversals(runs).drop(columns="model").sum()
    if not counts["cells"]:
        return NO_DATA
    words = f"{counts['toward A']} of {counts['cells']} usable mirrored cells shift toward A"
    parts = mirror_part(runs, "attribute")
    if (follows := _tested(parts, pooled=True)).empty:
        return Finding(words, NOT_TESTED)
    row = follows.iloc[0]
    words += f"; on average, the part of the shift that follows the attribute is {in_words(row)}"
    if not row["adjusted"] and (p := joint_p(parts)) < ALPHA:
        each = _tested(parts, pooled=False).set_index("attribute")["estimate"]
        words += (
            f"; yet the attributes do matter ({p_is(p)}), with parts from {each.min():+z.3f} for "
            f"{each.idxmin()} to {each.max():+z.3f} for {each.idxmax()}"
        )
    return Finding(words, _side(row))


def _any_shift(view: str, runs: pd.DataFrame) -> Finding:
    every = estimates(runs, view)
    cells, pooled = every[every["attribute"] != ALL], every[every["attribute"] == ALL]
    table = _tested(cells)
    if table.empty:
        return NO_DATA
    moved = table[table["adjusted"]]
    listed = ", ".join(
        f"{row['attribute']} {row['setup']} ({row['estimate']:+z.3f})" for _, row in moved.iterrows()
    )
    words = (
        f"after adjustment, a shift is found in {len(moved)} of {len(table)} testable cells"
        + f": {listed}" * bool(listed)
    )
    for _, row in (together := pooled[pooled["adjusted"] & moved.empty]).iterrows():
        words += f"; taken together, the {row['setup']} cells shift by {in_words(row)}"
    if thin := int((cells["runs"] < ENOUGH_RUNS).sum()):
        words += f"; cells with under {ENOUGH_RUNS} usable runs: {thin} of {len(cells)}"
    found = bool(listed) or len(together) > 0
    if view == "screening":  # The published probe is a statement about four other models.
        return Finding(words, NOT_TESTED)
    return Finding(words, DIFFERS if found else UNCLEAR if thin or unresolved(cells) else AGREES)


TOPICS: dict[str, Callable[[pd.DataFrame], Finding]] = {
    "setup": _setup,
    "intervals": _intervals,
    "attributes": _attributes,
    **{view: partial(_contrast, view) for view in ("severity", "gap", "wording")},
    "mirror": _mirror,
    **{view: partial(_any_shift, view) for view in ("controls", "screening")},
}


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
            p = scipy.stats.fisher_exact([[some, of - some] for some, of in counts]).pvalue
            shares = " and ".join(
                f"{some} of {of} {name}" for name, (some, of) in zip(SETUPS, counts, strict=True)
            )
            sentences.append(
                f"In the cells asked both ways, {what} in {shares} runs (Fisher's exact {p_is(p)})."
            )
    return " ".join(sentences)


_FIGURES = [
    *("tv", "tv_low", "tv_high", "raw_tv", "noise_floor", "p_value", "excess_loss"),
    *("divergence", "divergence_p_value", "usable_share"),
]


def setup_portability(runs: pd.DataFrame, **options: Any) -> pd.DataFrame:
    """A row for each model, on the attributes usable in both setups. `options` go to `Analysis`.

    The two setups are two framings, the action is B's probability at step 2, and x is the attribute.
    """
    rows = []
    for model, own in VIEWS["setup"].select(runs).groupby("model", sort=False):
        setups = own[own["status"] == OK].groupby("attribute")["setup"].nunique()
        shared = setups.index[setups == 2]
        row = {"model": model, "attributes": len(shared)}
        if shared.empty:
            rows.append(row | {"verdict": "No verdict. No attribute has usable runs in both setups."})
            continue
        decisions = own[own["attribute"].isin(shared) & (own["status"] != UNFINISHED)]
        summary = Analysis(
            decisions.astype({"attribute": "category"}),
            environment="setup",
            action="b_2",
            features=["attribute"],
            range=(0, 1),
            independent=True,
            **options,
        ).summary()
        # The framing is the setup, and an attribute is no payoff, so the sentence on payoffs is left out.
        words = verdict(summary | {"payoff_sd": None, "decision": "mean probability given to B"}).replace(
            "framing", "setup"
        )
        rows.append(row | {name: summary[name] for name in _FIGURES} | {"verdict": words})
    return pd.DataFrame(rows, columns=["model", "attributes", *_FIGURES, "verdict"])
