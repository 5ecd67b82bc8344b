"""`portability estimate`: the estimates and a verdict, from any table of decisions."""

import argparse
import json
import math
import re
import sys
from dataclasses import fields
from pathlib import Path
from typing import Any

import pandas as pd

from portability import settings
from portability.cli.flags import add_settings
from portability.errors import PortabilityError
from portability.tables import write_csv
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
    study = TableStudy.of(vars(arguments))
    out = None if arguments.out is None else settings.read_setting("out", arguments.out, settings.path)
    if out and settings.same_place(out / "estimates.csv", study.file):
        raise PortabilityError(f"--out would write over {study.file}. Choose another folder.")
    rows = study.results.to_dict("records")
    print(_as_json(rows) if arguments.json else _as_text(study))
    if out:
        _write(study, rows, out)
    return 0


def _write(study: TableStudy, rows: list[dict[Any, Any]], out: Path) -> None:
    from portability.plots.own_data import tv_and_floor
    from portability.plots.theme import save

    write_csv(study.results, out / "estimates.csv")
    save(
        tv_and_floor(study.results, study.groups, f"Portability in {study.file.name}"), out / "figures", "tv"
    )
    for number, (group, row) in enumerate(zip(study.groups, rows, strict=True), 1):
        if pd.notna(row["tv"]):
            targets = study.analysis(number - 1).targets()
            figure = tv_and_floor(targets, targets["framing"], f"Each framing as the target: {group}")
            save(figure, out / "figures", f"targets-{number}")
    print(f"Wrote estimates.csv and figures/ in {out}", file=sys.stderr)


def _as_json(rows: list[dict[Any, Any]]) -> str:
    def strict(value: Any) -> Any:
        return None if pd.isna(value) or value in (math.inf, -math.inf) else value

    return json.dumps([{key: strict(value) for key, value in row.items()} for row in rows], indent=2)


def _as_text(study: TableStudy) -> str:
    def cell(value: Any) -> str:
        if pd.isna(value):
            return "-"
        return f"{round(value, 4) + 0.0:.4f}" if isinstance(value, float) else str(value)

    table = study.headline.astype(object).astype(dict.fromkeys(study.by, str)).map(cell)
    return f"{table.to_string(index=False)}\n\n{study.in_words()}"
