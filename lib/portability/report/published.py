"""The findings of the two published studies, beside ours."""

from dataclasses import fields, replace

import pandas as pd

from portability.allocation import AllocationStudy, findings
from portability.allocation.findings import AGREES, DIFFERS, NOT_SEEN, NOT_TESTED
from portability.elicitation.interview import Interview
from portability.estimation import verdict
from portability.estimation.verdict import ALPHA
from portability.report.comparisons import describe, divergences
from portability.report.results import count_games, span
from portability.study import Study


def beside_published(direct: Study, reasoned: Study) -> pd.DataFrame:
    """A row for each published finding. The second study's come from the same subject's stored runs."""
    reasoning = divergences(reasoned, replace(reasoned, prompting=direct.prompting))
    parts = {"games": games(direct.estimate(), reasoning), "allocation": allocation(direct)}
    return pd.concat(parts, names=["study"]).reset_index("study")


def allocation(study: Study) -> pd.DataFrame:
    shared = {spec.name: getattr(study, spec.name) for spec in fields(Interview)}
    if study.subject.name.startswith("simulated"):  # A simulated player of games advises no hospital.
        rows = [(words, *findings.NO_DATA) for words in findings.PUBLISHED["findings"].values()]
        table = pd.DataFrame(rows, columns=["published", "ours", "comparison"])
    else:
        table = findings.beside_published(AllocationStudy(**shared).results(ask=False))
    sentences = table[["published", "ours"]].map(lambda words: f"{words[0].upper()}{words[1:]}.")
    return sentences.assign(verdict=table["comparison"])


def games(results: pd.DataFrame, reasoning: pd.DataFrame) -> pd.DataFrame:
    """`results` are answer-only rows of `Study.estimate`. `reasoning` compares chain of thought with them."""
    lost = pd.Series([verdict(row).startswith("Not portable") for row in results.to_dict("records")])
    clear = reasoning.loc[reasoning["p_holm"] <= ALPHA, "difference"]
    if clear.empty:
        helps = NOT_SEEN
    else:
        helps = AGREES if reasoning["difference"].mean() < 0 and (clear < 0).any() else DIFFERS
    rows = [
        (
            "Losses are substantial and systematic.",
            f"Behaviour is not portable {count_games(lost)}, with TV of {span(results['tv'])}.",
            AGREES if lost.mean() > 0.5 else DIFFERS,
        ),
        (
            "Chain of thought helps on average, but not everywhere.",
            describe(reasoning, "chain of thought", "answer-only"),
            helps,
        ),
        (
            "DeepSeek-R1, a reasoning model, is more portable.",
            "No reasoning model is compared.",
            NOT_TESTED,
        ),
    ]
    return pd.DataFrame(rows, columns=["published", "ours", "verdict"])
