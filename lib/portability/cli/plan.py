"""`portability plan`: the size at which `portability check` detects a given loss. It asks nothing."""

import argparse

from portability.audit import Planner
from portability.cli.flags import add_settings, given_settings


def configure(parser: argparse.ArgumentParser) -> None:
    add_settings(parser, Planner, skip=["framings", "points", "draws", "history"])


def run(arguments: argparse.Namespace) -> int:
    print(Planner(**given_settings(arguments, Planner)).plan())
    return 0
