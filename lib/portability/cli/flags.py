"""Flags made from a study's settings, so that the command line builds the same object as Python does."""

import argparse
from collections.abc import Callable, Collection
from dataclasses import fields
from typing import Any


def add_settings(parser: argparse.ArgumentParser, study: Any, skip: Collection[str] = ()) -> None:
    """One flag for each setting of the dataclass `study`."""
    for spec in fields(study):
        if spec.name in skip:
            continue
        default = ",".join(map(str, spec.default)) if isinstance(spec.default, tuple) else spec.default
        described = spec.metadata["help"]
        options: dict[str, Any] = {}
        if isinstance(default, bool):
            options["action"] = argparse.BooleanOptionalAction
        elif default not in (None, ""):
            described += f" (default: {default})"
        flag = "--" + spec.name.replace("_", "-")
        parser.add_argument(flag, default=argparse.SUPPRESS, help=described.replace("%", "%%"), **options)


def given_settings(arguments: argparse.Namespace, study: Any) -> dict[str, Any]:
    """The settings that were given as flags. The progress bar is on unless turned off."""
    names = {spec.name for spec in fields(study)}
    return {"progress": True} | {name: value for name, value in vars(arguments).items() if name in names}


def add_dry_run(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--dry-run",
        action="store_true",
        help="print the calls still missing, with their expected tokens and cost, and ask nothing",
    )


def dry_run(arguments: argparse.Namespace, forecast: Callable[[], object]) -> bool:
    """Whether `--dry-run` was given. If so, the forecast has been printed and the command is done."""
    if arguments.dry_run:
        print(forecast())
    return bool(arguments.dry_run)
