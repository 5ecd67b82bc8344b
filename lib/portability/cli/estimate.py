"""`portability estimate`: the estimates and a verdict, from any table of decisions."""

import argparse
import io
import json
import math
import re
import sys
import textwrap
from dataclasses import fields
from typing import Any

import pandas as pd

from portability.cli.flags import add_settings
from portability.errors import PortabilityError
from portability.estimation import verdict
from portability.tables.study import TableStudy

_REQUIRED = ("environment", "action", "features")


def configure(parser: argparse.ArgumentParser) -> None:
    described = {spec.name: spec.metadata["help"] for spec in fields(TableStudy)}
    parser.add_argument("file", metavar="FILE", help=described["file"])
    for name in _REQUIRED:
        parser.add_argument(f"--{name}", required=True, help=described[name])
    add_settings(parser, TableStudy, skip=("file", *_REQUIRED))
    parser.add_argument("--json", action="store_true", help="print a JSON list with an object for each group")
    parser.add_argument("--out", metavar="DIR", help="write estimates.csv and figures/ in this folder")
    # Otherwise argparse takes the -5,5 of `--range -5,5` for a flag.
    parser._negative_number_matcher = re.compile(r"-\.?\d")


def run(arguments: argparse.Namespace) -> int:
    known = {spec.name for spec in fields(TableStudy)}
    study = TableStudy(**{name: value for name, value in vars(arguments).items() if name in known})
    if "verdict" in study.by:
        raise PortabilityError("'verdict' is also the name of a result. Rename that column to group by it.")
    rows = [row | {"verdict": verdict(row)} for row in study.results.to_dict("records")]
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    print(_as_json(rows) if arguments.json else _in_words(study, rows))
    return 0


def _as_json(rows: list[dict[Any, Any]]) -> str:
    def strict(value: Any) -> Any:
        return None if pd.isna(value) or value in (math.inf, -math.inf) else value

    return json.dumps([{key: strict(value) for key, value in row.items()} for row in rows], indent=2)


def _in_words(study: TableStudy, rows: list[dict[Any, Any]]) -> str:
    def cell(value: Any) -> str:
        if pd.isna(value):
            return "-"
        return f"{round(value, 4) + 0.0:.4f}" if isinstance(value, float) else str(value)

    table = study.headline.astype(object).astype(dict.fromkeys(study.by, str)).map(cell)
    paragraphs = []
    for group, row in zip(study.groups, rows, strict=True):
        text = f"{group}: {row['verdict']}" if study.by else row["verdict"]
        paragraphs.append(text if pd.isna(row["tv"]) else f"{text} Action: {row['scale']}. {row['notes']}")
    return "\n\n".join([table.to_string(index=False), *(textwrap.fill(text, 100) for text in paragraphs)])
