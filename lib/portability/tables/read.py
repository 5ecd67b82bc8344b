"""Reading the named columns of a table, in whatever form it was saved."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from itertools import takewhile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from portability import settings
from portability.errors import PortabilityError
from portability.tables.cells import BYTES, HEADER_WITHIN, TYPED, Cells, Wanted, check_size, shown
from portability.tables.column import Column
from portability.tables.formats import UNCALCULATED, read_encoding, read_parquet, read_text, read_workbook

read_decimal = settings.one_of("decimal mark", ("point", "comma"), {".": "point", ",": "comma"})

_UNREADABLE = {
    b"\xd0\xcf\x11\xe0": "an old (.xls) or password-protected workbook",
    b"\x1f\x8b": "compressed with gzip",
    b"%PDF": "a PDF",
    b"<stata_dta>": "a Stata file",
    b"$FL2": "an SPSS file",
    b"ARROW1": "a Feather file",
}


def read_name(value: Any) -> str:
    # papermill passes a column called 2024 as a number.
    return settings.text(str(value) if type(value) in (int, float) else value)


read_names = settings.several(read_name, allow_none=True)


def read_table(
    path: str | Path,
    columns: Sequence[str],
    *,
    labels: Collection[str] = (),
    blank: Collection[str] = (),
    decimal: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    also: re.Pattern[str] | None = None,
) -> pd.DataFrame:
    """The named columns of a CSV, TSV, xlsx, Parquet or JSON Lines file, under the names that were asked for.

    Headers and labels match whatever their case and spacing. What can be read in two ways is an error, and
    every row left out or spelling merged is a `PortabilityWarning`. 40% is 40, and `attrs["percent"]` lists
    the columns that were written so.

    Args:
        columns: The columns to read. They also show which row is the header.
        labels: Those of them that name things, in which "NA" and "1.10" are names.
        blank: Values that mean "no answer" in the other columns.
        decimal: "point" or "comma", for numbers such as 1.234 where the file does not show which it uses.
        sheet: The sheet of a workbook, if several have these columns.
        encoding: That of a text file, such as "cp1250", where it is not recognised.
        also: Further columns to keep, as the text that they hold, if their headings match this.
    """
    path = settings.read_setting("path", path, settings.path)
    wanted = settings.read_setting("columns", columns, settings.several(settings.text))
    labels = settings.read_setting("labels", labels, read_names)
    blank = settings.read_setting("blank", blank, read_names)
    mark = decimal and {"point": ".", "comma": ","}[settings.read_setting("decimal", decimal, read_decimal)]
    encoding = encoding and settings.read_setting("encoding", encoding, read_encoding)
    with _named(path, encoding):
        cells = _cells(path, Wanted(wanted, also), sheet, encoding)
        read = {name: Column(name, cells, () if name in labels else blank) for name in wanted}
        marks = set().union(*(read[name].marks for name in wanted if name not in labels))
        marks |= set(cells.decimal or "")
        mark = mark or (marks.pop() if len(marks) == 1 else None)
        table = pd.DataFrame(
            {name: read[name].labels() if name in labels else read[name].values(mark) for name in wanted}
        )
        _refuse_strange_ends(table, cells, labels)
        for name in list(cells.columns)[len(read) :]:
            table[name] = cells.columns[name].to_pandas().where(lambda text: text != "")
        if percent := [n for n in table.select_dtypes("number") if n not in labels and read[n].is_percent]:
            table.attrs["percent"] = percent
        return table


@contextmanager
def _named(path: Path, encoding: str | None) -> Iterator[None]:
    try:
        yield
    except PortabilityError as error:
        raise PortabilityError(f"{path.name or path}: {error}") from None
    except UnicodeError:
        raise PortabilityError(
            f"{path.name}: It is damaged, or not text in {encoding or 'an encoding that was recognised'}. "
            "Save it as CSV in UTF-8, or name its encoding with --encoding."
        ) from None


def _refuse_strange_ends(table: pd.DataFrame, cells: Cells, labels: Collection[str]) -> None:
    """Rows of statistics or headings, in any language, share neither name nor design with the data."""
    codes = {name: pd.factorize(table[name], use_na_sentinel=False)[0] for name in table}
    counts = {name: np.bincount(each) for name, each in codes.items()}
    repeating = [str(name) for name in table if counts[name][counts[name] >= 4].sum() >= 0.7 * len(table)]
    naming, measuring = ([n for n in repeating if (n in labels) == kind] for kind in (True, False))
    if not naming or not measuring:
        return

    def alone(row: int, columns: list[str]) -> list[str]:
        return [name for name in columns if counts[name][codes[name][row]] == 1]

    for end, rows in (("first", range(len(table))), ("last", range(len(table))[::-1])):
        run = sorted(takewhile(lambda row: alone(row, naming), rows[:HEADER_WITHIN]))
        if any(2 * len(alone(row, measuring)) >= len(measuring) for row in run):
            named = (f"{cells.rows[row]} ({shown(str(table[alone(row, naming)[0]][row]))})" for row in run)
            raise PortabilityError(
                f"The {end} rows look like a summary or headings: {cells.unit} {', '.join(named)}. "
                "Delete them or, if they are decisions, move them among the others."
            )


def _cells(path: Path, wanted: Wanted, sheet: str | None, encoding: str | None) -> Cells:
    if not path.is_file():
        reason = "It is not a file" if path.exists() else f"There is no such file in {path.resolve().parent}"
        raise PortabilityError(f"{reason}. Name a CSV, TSV, xlsx, Parquet or JSON Lines file.")
    check_size(path.stat().st_size, BYTES, "bytes")
    with path.open("rb") as file:
        start = file.read(16)
    for signature, kind in _UNREADABLE.items():
        if start.startswith(signature):
            raise PortabilityError(f"It is {kind}. Save it as plain CSV or .xlsx.")
    if start.startswith(b"PK\x03\x04"):
        return read_workbook(path, wanted, sheet)
    if sheet:
        raise PortabilityError("Only a workbook has sheets. Leave --sheet out.")
    if start.startswith(b"PAR1") or path.suffix.lower() == ".parquet":
        return read_parquet(path, wanted)
    return read_text(path, wanted, encoding)


def read_texts(
    path: Path, columns: Sequence[str], sheet: str | None, encoding: str | None
) -> dict[int, dict[str, str]]:
    """By each row's number in the file, its free text: nothing is tidied, merged or taken for a number."""
    with _named(path, encoding):
        cells, rows = _cells(path, Wanted(columns, prose=True), sheet, encoding), {}
        for number, *row in zip(
            cells.rows.tolist(), *(cells.columns[n].to_pylist() for n in columns), strict=True
        ):
            if UNCALCULATED in row:
                raise PortabilityError(
                    f"Row {number} has a formula with no result. Save it from a spreadsheet."
                )
            rows[number] = {name: text.removeprefix(TYPED) for name, text in zip(columns, row, strict=True)}
        return rows
