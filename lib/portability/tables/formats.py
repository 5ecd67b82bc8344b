"""From delimited text, JSON Lines, Excel workbooks and Parquet files to cells."""

import codecs
import csv
import json
import math
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from itertools import chain, filterfalse, islice
from pathlib import Path
from typing import Any, TextIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from charset_normalizer import from_bytes

from portability import settings
from portability.errors import PortabilityError, warn
from portability.tables.cells import (
    BYTES,
    BYTES_AT_ONCE,
    HEADER_WITHIN,
    ROWS,
    TYPED,
    Cells,
    Row,
    Wanted,
    as_text,
    below_header,
    check_size,
    find_header,
    gather,
    position,
    positions,
    shown,
)

_UNICODE = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "utf_32_le", "utf_32_be"]
_CODE_PAGES = {"cp1252": 1, "cp1251": 4}
"""What the library's measure of garbling is multiplied by. A few labels cannot tell more code pages apart."""
_NOT_UTF_8 = re.compile("[ -~]{0,12}(?:[\udc80-\udcff]+[ -~]{0,12}){1,20}")


def _windows_1252(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "backslashreplace"), error.end


codecs.register_error("portability.cp1252", _windows_1252)


def read_encoding(value: Any) -> str:
    try:
        "a".encode(name := settings.text(value))
    except (LookupError, ValueError):
        raise PortabilityError(f"{value!r} is no encoding. Name one such as utf-8 or cp1251.") from None
    return "utf-8-sig" if codecs.lookup(name).name == "utf-8" else name


def _sample(path: Path) -> tuple[bytes, list[str]]:
    """The bytes to judge, and what they may be. Among a table's numbers a few words would go unseen."""
    with path.open("rb") as file:
        if b"\0" in file.read(1000).rstrip(b"\0"):
            return path.read_bytes(), _UNICODE
    with path.open(encoding="utf-8", errors="surrogateescape") as lines:
        odd = (line for line in filterfalse(str.isascii, lines) if re.search("[\udc80-\udcff]", line))
        words = dict.fromkeys(islice((word[0] for line in odd for word in _NOT_UTF_8.finditer(line)), 500))
    sample = "\n".join(words).encode("utf-8", "surrogateescape")
    # A lone € or à makes a fine Cyrillic letter, so Cyrillic needs a word.
    return sample, list(_CODE_PAGES) if re.search(rb"[\xc0-\xff]{2}", sample) else ["cp1252"]


def open_text(path: Path, encoding: str | None = None) -> TextIO:
    """charset-normalizer names the encoding, and a doubtful guess is a warning."""
    if encoding:
        return path.open(encoding=encoding)
    sample, candidates = _sample(path)
    matches = from_bytes(sample, cp_isolation=candidates, threshold=math.inf, preemptive_behaviour=False)
    garbling = {name: match.chaos for match in matches for name in match.could_be_from_charset}
    if not garbling and candidates is _UNICODE:
        raise UnicodeError
    garbling = garbling or {"cp1252": math.inf}
    guess = min(garbling, key=lambda name: (garbling[name] * _CODE_PAGES.get(name, 1), name != "cp1252"))
    if guess == "cp1251" or (guess == "cp1252" and garbling[guess] > 0.25):
        warn(
            f"{path.name} is not UTF-8, and is read as Windows-{guess[2:]}, as in "
            f"{shown(sample.decode(guess, 'replace').splitlines()[0])}. If that is garbled, give --encoding."
        )
    if guess in ("utf_8", "cp1252"):  # Rows that two programs wrote can be some of each.
        return path.open(encoding="utf-8-sig", errors="portability.cp1252")
    return path.open(encoding=guess)


_SEPARATORS = ",;\t|"
_JSON_START = re.compile(r'^\[?\{"\w', re.MULTILINE)
_BLOCK = 1 << 20


def _check_size(file: TextIO) -> None:
    lines = length = 0
    while block := file.read(_BLOCK):
        lines += block.count("\n")
        length = len(block.rpartition("\n")[2]) + (0 if "\n" in block else length)
        check_size(lines - HEADER_WITHIN, ROWS, "rows")
        check_size(length, BYTES_AT_ONCE, "characters in a line")
    file.seek(0)


def read_text(path: Path, wanted: Wanted, encoding: str | None) -> Cells:
    with open_text(path, encoding) as file:
        _check_size(file)
        start = file.read(1000).lstrip()
        file.seek(0)
        if path.suffix.lower() in (".json", ".jsonl", ".ndjson") or _JSON_START.search(start):
            if not start.startswith("["):
                return _read_records(_json_lines(file), wanted, "line")
            check_size(path.stat().st_size, BYTES_AT_ONCE, "bytes in a JSON array")
            return _read_records(enumerate(_parsed(file.read(), 1), 1), wanted, "record")
        return _read_delimited(file, wanted)


def _read_delimited(file: TextIO, wanted: Wanted) -> Cells:
    csv.field_size_limit(max(csv.field_size_limit(), BYTES_AT_ONCE))
    head = list(islice(file, HEADER_WITHIN))
    file.seek(0)
    found = {mark: find_header(list(_rows(head, mark, False)), wanted.names) for mark in _SEPARATORS + " "}
    # Any sentence has spaces, so they separate only if they yield every column.
    separator = max(
        _SEPARATORS + " " * (found[" "][0][0] == len(wanted.names)), key=lambda mark: found[mark][0]
    )
    rows = _rows(file, separator, True)
    if _has_row_names(head, separator, start := found[separator][1]):
        rows = ((line, cells[1:] if n > start else cells) for n, (line, cells) in enumerate(rows))
    data = below_header(rows, wanted, even=True)
    return gather(*data, "line", "." if separator == "," else None)


def _has_row_names(head: list[str], separator: str, start: int) -> bool:
    """Whether each row opens with a name of its own that has no heading, as R's write.table writes it.

    R puts the names in quotes. Without them a lost heading looks the same, and so does a decimal comma
    between commas, so the names must then count the rows.
    """
    rows = [row for row in islice(_rows(head, separator, False), start, None) if row[1]]
    if len(rows) < 2:
        return False
    (_, header), *data = rows[:-1] if len(head) == HEADER_WITHIN and len(rows) > 2 else rows
    longer = [cells for _, cells in data if len(cells) == len(header) + 1]
    firsts = [cells[0] for cells in longer]
    if len(longer) < len(data) or len(set(firsts)) < len(firsts) or not any(cells[-1] for cells in longer):
        return False
    if all(head[line - 1].startswith('"') for line, _ in rows[:2]):
        return True
    counted = separator != "," and all(map(str.isdecimal, firsts))
    if counted:
        warn("Each row has one field more than the header. The first is read as the row's number.")
    return counted


def _rows(lines: Iterable[str], separator: str, strict: bool) -> Iterator[Row]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error:
        raise PortabilityError(
            f"Line {line} has a quotation mark that is not closed at the end of its field. "
            "Close it, and double any quotation mark inside a field."
        ) from None


def _parsed(text: str, line: int) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        line += getattr(error, "lineno", 1) - 1
        raise PortabilityError(
            f"Line {line} is not valid JSON ({getattr(error, 'msg', 'too large')}). Write one object a line."
        ) from None


def _json_lines(file: TextIO) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(file, 1):
        text = line.strip().removesuffix(",")
        if text and not text.startswith(("//", "#", "```")):
            yield number, _parsed(text, number)


def _read_records(records: Iterator[tuple[int, Any]], wanted: Wanted, unit: str) -> Cells:
    head = list(islice(records, 1))
    first = head[0][1] if head and isinstance(head[0][1], dict) else {}
    flat = [key for key, value in first.items() if isinstance(value, str | int)]
    found = wanted.among(flat)
    return gather(_picked(chain(head, records), found), found, unit, ".")


def _picked(records: Iterable[tuple[int, Any]], wanted: Sequence[str]) -> Iterator[Row]:
    """The wanted values of each record. A key that some records lack is blank there."""
    seen: dict[str, None] = {}

    @lru_cache(maxsize=256)
    def spellings(keys: tuple[str, ...]) -> list[str | None]:
        seen.update(dict.fromkeys(keys))
        return [None if (place := position(keys, name)) is None else keys[place] for name in wanted]

    for number, record in records:
        if not isinstance(record, dict):
            raise PortabilityError(f"Record {number} is not a JSON object. Write one object a decision.")
        values = [record.get(key) for key in spellings(tuple(record))]
        for name, value in zip(wanted, values, strict=True):
            if isinstance(value, list | dict):
                raise PortabilityError(f"Record {number} has several values in {name!r}. Give it one.")
        if record:
            yield number, [as_text(value) for value in values]
    for name in wanted:
        if seen and all(position([key], name) is None for key in seen):
            positions(list(seen), [name])


UNCALCULATED = "#UNCALCULATED!"
"""Stands for a formula whose result was not saved."""


@contextmanager
def _unless_damaged(kind: str) -> Iterator[None]:
    try:
        yield
    except (PortabilityError, MemoryError, Warning):
        raise
    except Exception as error:  # The readers raise errors of every type on a damaged file.
        reason = " ".join(str(error).split())[:120]
        raise PortabilityError(
            f"It is damaged, or not {kind} ({reason}). Save it again, or as CSV."
        ) from None


def read_workbook(path: Path, wanted: Wanted, sheet: str | None) -> Cells:
    import openpyxl

    with _unless_damaged("an .xlsx workbook"), warnings.catch_warnings(), ExitStack() as stack:
        warnings.filterwarnings("ignore", module="openpyxl")
        with zipfile.ZipFile(path) as archive:
            check_size(sum(part.file_size for part in archive.infolist()), BYTES, "bytes, unzipped")
        values, formulas = (
            openpyxl.load_workbook(stack.enter_context(path.open("rb")), read_only=True, data_only=saved)
            for saved in (True, False)
        )
        titles = [page.title for page in values.worksheets if sheet or page.sheet_state == "visible"]
        if sheet:
            place = position(titles, sheet)
            if place is None:
                raise settings.unknown("sheet", sheet, titles)
            titles = [titles[place]]
        heads = {
            title: islice(_sheet_rows(values[title], formulas[title]), HEADER_WITHIN) for title in titles
        }
        scores = {title: find_header(list(head), wanted.names)[0] for title, head in heads.items()}
        complete = [title for title in titles if scores[title][0] == len(wanted.names)]
        if len(complete) > 1:
            raise PortabilityError(f"Several sheets have these columns: {complete}. Choose one with --sheet.")
        title = max(titles, key=scores.__getitem__)
        rows = _sheet_rows(values[title], formulas[title])
        return gather(*below_header(rows, wanted, even=False), "row", None)


def _sheet_rows(values: Any, formulas: Any) -> Iterator[Row]:
    from openpyxl.cell.read_only import EMPTY_CELL

    # Some programs write a wrong size, which would cut the sheet short.
    values.reset_dimensions()
    formulas.reset_dimensions()
    written = enumerate(formulas.iter_rows(), 1)
    for number, row in enumerate(values.iter_rows(), 1):
        check_size(number, ROWS, "rows")
        cells = [as_text(cell.value) for cell in row]
        unsaved = [
            n for n, c in enumerate(row) if c.value is None and c is not EMPTY_CELL and c.data_type == "n"
        ]
        if unsaved:
            same_row = next(other for other_number, other in written if other_number == number)
            for place in unsaved:
                cells[place] = UNCALCULATED if same_row[place].data_type == "f" else ""
        yield number, cells


def read_parquet(path: Path, wanted: Wanted) -> Cells:
    import pyarrow.parquet as pq

    with _unless_damaged("a Parquet file"), pq.ParquetFile(path) as file:
        check_size(file.metadata.num_rows, ROWS, "rows")
        if not file.metadata.num_rows:
            raise PortabilityError("The table has no rows of data.")
        header = file.schema_arrow.names
        flat = [field.name for field in file.schema_arrow if not pa.types.is_nested(field.type)]
        names = [name for name in wanted.among(header) if name in (*wanted.names, *flat)]
        stored = zip(names, (header[place] for place in positions(header, names)), strict=True)
        columns = {name: _texts(name, file.read([spelling])[spelling]) for name, spelling in stored}
        return Cells(columns, np.arange(1, file.metadata.num_rows + 1), "row", ".")


def _texts(name: str, column: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_nested(column.type):
        raise PortabilityError(f"Column {name!r} holds several values a row. Give it one.")
    texts = column.cast(pa.large_string())
    if pa.types.is_floating(column.type) or pa.types.is_decimal(column.type):
        texts = pc.replace_substring_regex(pc.replace_substring(texts, "nan", ""), r"^(.*\.)", TYPED + r"\1")
    return texts.fill_null("")
