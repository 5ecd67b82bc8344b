"""`portability handouts DIR`: an nbgrader course, with each student's own copy of the assignments."""

import argparse

from portability import settings
from portability.classroom import course, roster


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", help="the course folder; run it again to add students")
    parser.add_argument("--students", required=True, help=roster.HELP)
    parser.add_argument(
        "--seed", default=0, help="seed of the new students' seeds; vary it by term (default: 0)"
    )
    parser.add_argument(
        "--force",
        action="store_true",
        help="write over the hand-outs and solutions, after editing DIR/source",
    )


def run(arguments: argparse.Namespace) -> int:
    folder = settings.read_setting("DIR", arguments.folder, settings.path)
    students = settings.read_setting("students", arguments.students, roster.read_students)
    seed = settings.read_setting("seed", arguments.seed, settings.whole(0))
    written = course.build(folder, students, seed, arguments.force)
    kept = len(list(folder.glob("handouts/*/*/*.ipynb"))) - len(written)
    print(f"Wrote {len(written)} hand-outs to {folder / 'handouts'}, and kept {kept} that were there.")
    print("Give each student their own folder from there. The rest of the course holds the solutions.")
    return 0
