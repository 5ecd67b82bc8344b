"""Many studies of simulated subjects, to check that tests, intervals and forecasts do what they say.

Study i of a batch has seed `seed` + i. Each function computes only the figures that it checks.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from portability.estimation.comparison import compare
from portability.estimation.measures import Measures
from portability.estimation.simulation import FACTORS, Simulated, analyse
from portability.estimation.verdict import ALPHA


def _measures(table: pd.DataFrame, permutations: int = 0) -> Measures:
    return analyse(table, permutations=permutations)._measures


def shuffle_tests(subject: Simulated, studies: int, permutations: int = 99, seed: int = 0) -> pd.DataFrame:
    """A row a study: TV, excess loss, their floors and the p-value."""
    every = (_measures(subject.sample(seed + study), permutations) for study in range(studies))
    return pd.DataFrame(one.transfer_figures([]) | one.floors([]) for one in every)


def reruns(subject: Simulated, studies: int, seed: int = 0) -> pd.DataFrame:
    """A row a study: TV with the `same` framings asked afresh, and with `new` ones."""

    def tv(table: pd.DataFrame) -> float:
        return _measures(table).transfer_figures([])["tv"]

    return pd.DataFrame(
        {"same": tv(subject.sample(seed, run)), "new": tv(subject.sample(seed + run))}
        for run in range(studies)
    )


def coverage(subjects: Mapping[str, Simulated], studies: int, seed: int = 0) -> pd.DataFrame:
    """How often each interval holds its estimand: the figure's expected value at that design.

    The expected value is the mean over these studies. A subject with `draws` = 0 is scored exactly.
    """
    rows = []
    for name, subject in subjects.items():
        ask = subject.sample if subject.draws else subject.score
        every = (_measures(ask(seed + study)) for study in range(studies))
        table = pd.DataFrame(
            one.transfer_figures([]) | one.tv_interval([]) | one.divergence_figures([]) for one in every
        )
        for measure in table.columns.intersection(["tv", "divergence"]):
            truth = table[measure].mean()
            covered = (table[f"{measure}_low"] <= truth) & (truth <= table[f"{measure}_high"])
            rows.append({"subject": name, "measure": measure, "estimand": truth, "coverage": covered.mean()})
    return pd.DataFrame(rows)


def forecasts(subject: Simulated, studies: int, unseen: int = 10, seed: int = 0) -> pd.DataFrame:
    """A row a study: the forecast, and the share of transfers to unseen framings that it holds."""
    rows = []
    for study in range(studies):
        table = replace(subject, framings=subject.framings + unseen).sample(seed + study)
        limits = analyse(table[table["framing"] < subject.framings]).forecast().to_dict("records")[0]
        fresh = analyse(table).transfer_matrix().to_numpy()[: subject.framings, subject.framings :]
        below = fresh <= limits["upper"]
        rows.append(limits | {"below": below.mean(), "inside": (below & (fresh >= limits["lower"])).mean()})
    return pd.DataFrame(rows)


def convergence(subject: Simulated, draws: list[int], seed: int = 0) -> pd.DataFrame:
    """Sampled figures by draws a cell, beside the exact ones. The subject answers in tenths, or chooses."""
    scored = subject.score(seed)
    exact = analyse(scored).summary()
    chances = scored["probability"].to_numpy().reshape(subject.framings * subject.points, -1)
    rng, rows = np.random.default_rng(seed), []
    for size in draws:
        counts = scored.drop(columns="probability").assign(count=rng.multinomial(size, chances).ravel())
        found = analyse(counts, count="count", permutations=19).summary()
        row = {"draws": size, "noise_floor": found["noise_floor"]}
        for name in ("tv", "divergence", "excess_loss"):
            row |= {name: found[name], f"exact_{name}": exact[name]}
        rows.append(row)
    return pd.DataFrame(rows)


def planted_factor(subject: Simulated, studies: int, seed: int = 0) -> pd.DataFrame:
    """By factor: how often it is found, and how often its levels' intervals hold the true effect."""
    effects = pd.concat(
        (analyse(subject.sample(seed + study)).factor_effects(list(FACTORS)) for study in range(studies)),
        ignore_index=True,
    )
    truth = (effects["factor"] == "answer_format") * (effects["level"] - 0.5) * subject.planted
    covered = ((effects["low"] <= truth) & (truth <= effects["high"])).where(effects["low"].notna())
    outcomes = pd.DataFrame({"found": effects["p_holm"] <= ALPHA, "coverage": covered.astype(float)})
    return outcomes.groupby(effects["factor"], sort=False).mean().reset_index()


def against_itself(subject: Simulated, studies: int, seed: int = 0) -> pd.DataFrame:
    """A row a study: one subject sampled (first) against itself scored exactly (second)."""
    pairs = {
        str(study): (analyse(subject.sample(seed + study)), analyse(subject.score(seed + study)))
        for study in range(studies)
    }
    return compare(pairs).drop(columns="p_holm")
