"""`portability questionnaire DIR`: pages to print for a class, and the sheet to type their answers in."""

import argparse

from portability import settings
from portability.classroom import roster
from portability.classroom.questionnaire import PAGES, SHEET, Questionnaire
from portability.cli.flags import add_settings


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", help="where to put them; no file is overwritten")
    parser.add_argument("--students", required=True, help=roster.HELP)
    add_settings(parser, Questionnaire, skip=("students",))


def run(arguments: argparse.Namespace) -> int:
    folder = settings.read_setting("DIR", arguments.folder, settings.path)
    given = {name: value for name, value in vars(arguments).items() if name not in ("command", "folder")}
    questionnaire = Questionnaire(**given)
    questionnaire.write(folder)
    questions = len(questionnaire.games) * questionnaire.points
    print(
        f"Print {folder / PAGES}: {questions} questions for each of {len(questionnaire.students)} students."
    )
    print(f"Type their answers in {folder / SHEET}, and read it with `portability tally`.")
    return 0
