"""The designs that were recorded, and their tables as plain CSV for R and Stata (see data/README.md)."""

from pathlib import Path

import pandas as pd

from portability.elicitation.decisions import draw_table
from portability.framings.wording import DESIGN_COLUMNS
from portability.studies import recordings
from portability.studies.allocation.study import AllocationStudy
from portability.studies.games import Study
from portability.tables import write_csv


def recorded_studies() -> list[Study]:
    """A study for each recording of the games. Each call makes new ones."""
    return [Study(**recording.settings) for recording in recordings.OF_GAMES]


def recorded_allocations() -> list[AllocationStudy]:
    """The same for the allocation study. No model was recorded in two wordings."""
    return [AllocationStudy(**recording.settings) for recording in recordings.OF_ALLOCATION]


def draws_and_answers(decisions: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A table of decisions as two that share an `id`, so that what describes a draw stands once."""
    numbered = decisions.assign(id=decisions.groupby(list(DESIGN_COLUMNS), sort=False).ngroup() + 1)
    draws = draw_table(numbered).rename(columns={"action": "mean_action"})
    answers = numbered[["id", "answer", "choice", "action", "probability"]]
    return draws.set_index("id").reset_index(), answers


def _decisions(study: Study) -> pd.DataFrame:
    """The control of sums shares its framings' names with the lottery, so it counts as a game of its own."""
    decisions = study.decisions(ask=False)
    return decisions.assign(game=decisions["game"] + " (sums)") if study.design.bank == "sums" else decisions


def write_tidy(folder: Path) -> None:
    """Write the stored decisions of both studies. Nothing is asked."""
    decisions = pd.concat(map(_decisions, recorded_studies()), ignore_index=True)
    # A recording with chain of thought has some of another's answer-only replies beside it.
    draws, answers = draws_and_answers(decisions.drop_duplicates([*DESIGN_COLUMNS, "answer"]))
    runs = pd.concat([study.results(ask=False) for study in recorded_allocations()], ignore_index=True)
    runs = runs.drop(columns=["reasoning_1", "reasoning_2"])
    for name, table in {"draws": draws, "answers": answers, "allocation_runs": runs}.items():
        flags = dict.fromkeys(table.select_dtypes(bool), int)
        # Rounding twice keeps the last bit of a sum, which differs by platform, from deciding a tie.
        write_csv(table.astype(flags).round(12).round(8), folder / f"{name}.csv")
