"""The wanted columns of any file, as text. Headers and labels are matched as a person would match them."""

import math
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from portability import files, settings
from portability.errors import PortabilityError, warn
from portability.tables.write import unguarded

ROWS = 5_000_000
BYTES = 2_000_000_000
"""Of a file, and of a workbook once unzipped."""
BYTES_AT_ONCE = 100_000_000
"""Of one line, or of a JSON array."""


def check_size(size: int, limit: int, what: str) -> None:
    if size > limit:
        raise PortabilityError(
            f"The table is too large: over the limit of {limit:,} {what}. "
            "Split it, drop unused columns, or merge identical rows and give a count column."
        )


_INVISIBLE = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x08\x0e-\x1f\x7f\xad\u200b\u200e\u200f\ufeff]")


def shown(text: str) -> str:
    """A cell, quoted and short enough for a message."""
    return repr(text if len(text) <= 40 else text[:37] + "...")


def tidy(text: str) -> str:
    """Text with single spaces, composed accents and no invisible characters."""
    return " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", unguarded(text))).split())


def label_key(text: str) -> str:
    """What the spellings of one label share: all but case, spacing, letter width and a final full stop."""
    key = unicodedata.normalize("NFKC", tidy(text)).casefold()
    return key.removesuffix(".") or key


@lru_cache(maxsize=4096)
def _header_key(text: str) -> str:
    return re.sub("[ _]", "", label_key(text))


def position(header: Sequence[str], name: str) -> int | None:
    """Where a column is, if anywhere. The exact spelling comes first, so "R" and "r" can both be columns."""
    close = [n for n, cell in enumerate(header) if _header_key(cell) == _header_key(name)]
    found = [n for n in close if tidy(header[n]) == tidy(name)] or close
    if len(found) > 1:
        raise PortabilityError(f"Columns {found[0] + 1} and {found[1] + 1} are both {name!r}. Rename one.")
    return found[0] if found else None


def positions(header: Sequence[str], names: Sequence[str]) -> list[int]:
    found: list[int] = []
    for name in names:
        place = position(header, name)
        if place is None:
            known = [tidy(cell)[:40] for cell in header if cell.strip()]
            raise settings.unknown("column", name, known[:60] + ["..."] * (len(known) > 60))
        if place in found:
            raise PortabilityError(f"{names[found.index(place)]!r} and {name!r} are the same column.")
        found.append(place)
    return found


class Wanted(NamedTuple):
    names: Sequence[str]
    also: re.Pattern[str] | None = None
    prose: bool = False
    """Whether the cells are free text, which may look like units, a total or a note."""

    def among(self, header: Sequence[str]) -> list[str]:
        """The names, and the other headings that match `also` and stand only once."""
        keys, also = [_header_key(name) for name in (*header, *self.names)], self.also
        further = (
            c for c in header if also and also.fullmatch(c.strip()) and keys.count(_header_key(c)) == 1
        )
        return [*self.names, *further]


def likeness(row: Sequence[str], names: Sequence[str]) -> tuple[int, int]:
    """How much a row looks like the header: the names that it has, then the cells that it fills."""
    keys = {_header_key(cell) for cell in row if len(cell) < 1000} - {""}
    matches = sum(_header_key(name) in keys for name in names)
    return matches, 0 if matches == len(names) else sum(bool(cell.strip()) for cell in row)


TYPED = "\x01"
"""Marks a fraction that the file stores as a number, whose decimal mark is therefore beyond doubt."""
HEADER_WITHIN = 100

Row = tuple[int, list[str]]
"""A row's number in its file, and its cells."""

_STATISTIC = re.compile(
    r"(?:(?:grand|overall|sample|column) )?(?:(?:sub)?totals?|totale|totaal|sum|summe|suma|somme|gesamt|"
    r"means?|average|avg|median|count|minimum|maximum|s\.?[de]|std?\.? ?(?:dev|err|error)\.?[sp]?|std|"
    r"standard (?:deviation|error)|variance|obs|observations|sample size|mittelwert|durchschnitt|anzahl|"
    r"moyenne|promedio|gemiddelde|итого|всего|среднее|合计|合計|平均|"
    r"(?P<name>(?:valid )?n|n ?obs|m|min|max|sem|var|mode|range|iqr|all|overall))(?: ?\(.*\)| ?= ?\d+)?\W*",
    re.IGNORECASE,
)
"""A `name` is a statistic only in a row of numbers: Max may be a participant."""
_WORD = re.compile(r"(?!(?:NA|N/A|NaN|[aA]ll)$)[^\W\d_]")
_CHUNK = 20_000


@dataclass
class Cells:
    columns: dict[str, pa.ChunkedArray]
    rows: np.ndarray
    unit: str
    """What the format calls a row."""
    decimal: str | None
    """The decimal mark that the format implies, if any."""


def as_text(value: Any) -> str:
    """A cell of a format that has types."""
    if isinstance(value, float):
        if math.isnan(value):
            return ""
        return str(int(value)) if value.is_integer() else TYPED + repr(value)
    return "" if value is None else files.encodable(str(value))


def find_header(head: Sequence[Row], wanted: Sequence[str]) -> tuple[tuple[int, int], int]:
    """How much the likeliest of the first rows looks like the header, and which it is."""
    scores = [likeness(cells, wanted) for _, cells in head] or [(0, 0)]
    return max(scores), scores.index(max(scores))


def gather(rows: Iterable[Row], wanted: Sequence[str], unit: str, decimal: str | None) -> Cells:
    """Keep rows that hold just the wanted cells, a chunk at a time, in compact arrays."""
    rows = iter(rows)
    numbers: list[np.ndarray] = []
    chunks: list[list[pa.Array]] = [[] for _ in wanted]
    while chunk := list(islice(rows, _CHUNK)):
        numbers.append(np.array([number for number, _ in chunk]))
        check_size(sum(map(len, numbers)), ROWS, "rows")
        for column, texts in zip(chunks, zip(*(cells for _, cells in chunk), strict=True), strict=True):
            column.append(pa.array(texts, pa.large_string()))
    if not numbers:
        raise PortabilityError("The table has no rows of data.")
    columns = {name: pa.chunked_array(column) for name, column in zip(wanted, chunks, strict=True)}
    return Cells(columns, np.concatenate(numbers), unit, decimal)


def below_header(rows: Iterator[Row], wanted: Wanted, *, even: bool) -> tuple[Iterator[Row], list[str]]:
    """The wanted cells of the data rows in a grid, and the names of their columns.

    `even` demands a cell under every heading and none beyond, as a stray separator would shift the rest.
    """
    head = list(islice(rows, HEADER_WITHIN))
    likeness, start = find_header(head, wanted.names)
    if not any(likeness):
        raise PortabilityError("The file is empty.")
    header = head[start][1]
    found = wanted.among(header)
    places = positions(header, found)
    first = start + 1 + _further_headers(header, [cells for _, cells in head[start + 1 : start + 3]])
    for number, _ in head[start + 1 : first]:
        warn(f"Row {number} is a further row of headings, and was left out.")
    return _data(chain(head[first:], rows), header, places, even, wanted.prose), found


def _data(
    rows: Iterator[Row], header: list[str], places: list[int], even: bool, prose: bool
) -> Iterator[Row]:
    """The cells at `places`, without empty rows, units, totals and footnotes."""
    width = max(n for n, cell in enumerate(header) if cell.strip()) + 1
    held: list[Row] = []  # Rows that are data if more data follows, and otherwise a footer.
    totals_seen: set[str] = set()
    first = True

    def picked(number: int, cells: list[str]) -> Row:
        if even and (len(cells) < width or "".join(cells[len(header) :]).strip()):
            raise PortabilityError(
                f"Line {number} has {len(cells)} fields, and the header has {width}. "
                "Add what is missing, or put quotes around text and numbers that contain the separator."
            )
        return number, [cells[place] if place < len(cells) else "" for place in places]

    for number, cells in rows:
        texts = [text for cell in cells if (text := cell.strip())]
        if not texts or cells == header:
            continue
        whole = prose and (len(cells) >= width or not even)
        own = {cells[place].strip() for place in places if place < len(cells)} - {""} if whole else ()
        if first:
            first = False
            if not own and _is_units(cells, places):
                warn(f"Row {number} holds units or notes rather than data, and was left out.")
                continue
        is_note = len(texts) == 1 and sum(map(bool, header)) > 1 and not own
        label = texts[1] if texts[0].isdecimal() and len(texts) > 1 else texts[0]  # After a row's number.
        is_total = False
        if (statistic := _STATISTIC.fullmatch(label)) and label not in totals_seen and label not in own:
            totals_seen.add(label)
            others = [text for text in texts if text != label]
            is_total = not statistic["name"] or (bool(others) and not any(map(_WORD.match, others)))
        if (is_note or is_total) and len(held) < HEADER_WITHIN:
            held.append((number, cells))
            continue
        if held:
            yield from (picked(*row) for row in held)
            held.clear()
        yield picked(number, cells)
    for number, cells in held:
        text = shown(next(cell for cell in cells if cell.strip()))
        warn(f"Row {number} ({text}) is a total or a note below the table, and was left out.")


def _further_headers(header: list[str], below: list[list[str]]) -> int:
    """How many of the next rows are headings too: a survey's question texts, and Qualtrics' import ids."""
    for count, cells in enumerate(below, 1):
        if any(cell.startswith('{"ImportId"') for cell in cells):
            return count
    if not below or below[0] == header:
        return 0
    pairs = zip(header, below[0], strict=False)
    return int(sum(bool(_WORD.match(name)) and position([cell], name) == 0 for name, cell in pairs) > 1)


def _is_units(cells: list[str], places: list[int]) -> bool:
    """Whether a row has no digit, and under the wanted headings only signs, bracketed words and blanks."""
    marks = [cells[place].strip() for place in places if place < len(cells)]
    signs = all(re.fullmatch(r"\W*|[\[(].*[\])]", mark) for mark in marks)
    wordy = "" in marks and any(re.fullmatch(r"[-–$€£%]|[\[(].*[\])]", mark) for mark in marks)
    return not re.search(r"\d", "".join(cells)) and (signs or wordy)
