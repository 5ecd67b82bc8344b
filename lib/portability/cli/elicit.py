"""`portability elicit`: collect the replies of a study, and write its table of decisions."""

import argparse

from portability.cli.flags import add_settings, given_settings
from portability.study import Study
from portability.tables import write_csv


def configure(parser: argparse.ArgumentParser) -> None:
    add_settings(parser, Study)


def run(arguments: argparse.Namespace) -> int:
    study = Study(**given_settings(arguments, Study))
    write_csv(study.decisions(), study.folder / "decisions.csv")
    return 0
