"""The commands for an instructor."""

from collections.abc import Sequence
from pathlib import Path

from portability import settings
from portability.classroom import roster
from portability.classroom.questionnaire import FORM, PAGES, SHEET, Questionnaire
from portability.classroom.tally import Tally
from portability.cli.command import command, switch
from portability.cli.project import NEW_FOLDER
from portability.errors import PortabilityError
from portability.settings import setting
from portability.tables import write_csv

_SHOWN = ["game", "subject", "tv", "noise_floor", "divergence", "divergence_low", "divergence_high"]


@command(
    folder=setting("", settings.path, "the course folder; run it again to add students", metavar="DIR"),
    students=setting("", roster.read_students, roster.HELP, required=True),
    seed=setting(0, settings.whole(0), "seed of the new students' seeds; vary it by term"),
    force=switch("write over hand-outs and solutions, after editing DIR/source"),
)
def handouts(folder: Path, students: Sequence[str], seed: int, force: bool) -> None:
    """Build an nbgrader course, with each student's copy of the assignments."""
    from portability.classroom import course

    written = course.build(folder, students, seed, force)
    kept = len(list(folder.glob("handouts/*/*/*.ipynb"))) - len(written)
    print(f"Wrote {len(written)} hand-outs to {folder / 'handouts'}, and kept {kept} that were there.")
    print("Give each student their own folder from there. The rest of the course holds the solutions.")


@command(Questionnaire, folder=NEW_FOLDER)
def questionnaire(design: Questionnaire, folder: Path) -> None:
    """Write a questionnaire for a class, and its answer sheet."""
    design.write(folder)
    questions = len(design.games) * design.points
    print(f"Print {folder / PAGES}: {questions} questions for each of {len(design.students)} students.")
    print(f"Type their answers in {folder / SHEET}, and read it with `portability tally`.")
    print(f"Or give them {folder / FORM}, and name what they hand in with --answers.")


@command(Tally)
def tally(tally: Tally) -> None:
    """Read the filled answer sheet, and compare the class with the models."""
    from portability.report.figures.theme import save
    from portability.report.figures.transfer import class_and_models

    estimates, decisions = tally.folder / "class-estimates.csv", tally.folder / "class-decisions.csv"
    fits = tally.folder / "class-preferences.csv"
    if tally.answers and any(settings.same_place(tally.answers, to) for to in (estimates, decisions, fits)):
        raise PortabilityError(f"The results would write over {tally.answers}. Rename it.")
    results = tally.results
    print(f"Students who answered: {tally.decisions['student'].nunique()}\n")
    print(results[_SHOWN].to_string(index=False, na_rep="-", float_format="{:z.4f}".format), end="\n\n")
    for row in results.itertuples():
        print(f"{row.game}, {row.subject}: {row.verdict}")
    print("", *tally.preferences_in_words(), sep="\n")
    write_csv(tally.preferences, fits)
    write_csv(results, estimates)
    write_csv(tally.decisions, decisions)
    save(class_and_models(results), tally.folder / "figures", "class")
    print(f"\nWrote {estimates.name}, {decisions.name}, {fits.name} and figures/ in {tally.folder}")
