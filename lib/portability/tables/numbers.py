"""Numbers as people write them: 1,234.5 and 1.234,5 and 1 234,5, with or without a unit."""

import re
import unicodedata
from typing import NamedTuple

from portability.tables.cells import TYPED
from portability.tables.names import tidy

_CURRENCY = r"(?:[A-Z]{0,2}\$|[€£¥₹₩]|USD|EUR|GBP|CHF)"
_PARTS = re.compile(
    rf"(?P<sign>[+-]?)(?:(?P<prefix>{_CURRENCY}) ?)?(?P<inner>-?)"
    r"(?P<digits>[.,]?[0-9](?:[0-9.,' ]*[0-9])?\.?)"
    r"(?P<exponent>[eE][+-]?[0-9]+)? ?(?P<suffix>[%$€£¥₹₩]|[^\W\d_]{1,12})?"
)
_DIGITS = {
    mark: re.compile(
        rf"(?:[0-9]*|[1-9][0-9]{{0,2}}(?P<group>[{other}' ])[0-9]{{3}}(?:(?P=group)[0-9]{{3}})*)"
        rf"(?:[{mark}][0-9]*)?"
    )
    for mark, other in (".,", ",.")
}
_WIDE = re.compile("[\uff01-\uff5e]+")
_SIGNS = str.maketrans("−–’", "--'")


class Number(NamedTuple):
    """A cell's value if the decimal mark is a point, and if it is a comma. None where that cannot be."""

    point: float | None
    comma: float | None
    unit: str


def is_currency(unit: str) -> bool:
    return bool(re.fullmatch(_CURRENCY, unit, re.IGNORECASE))


def read_number(cell: str) -> Number | None:
    text = _WIDE.sub(lambda wide: unicodedata.normalize("NFKC", wide[0]), tidy(cell)).translate(_SIGNS)
    parts = _PARTS.fullmatch(text)
    if not parts or (parts["sign"] and parts["inner"]):
        return None

    def under(mark: str) -> float | None:
        if not _DIGITS[mark].fullmatch(parts["digits"]):
            return None
        digits = re.sub(f"[^0-9{mark}]", "", parts["digits"]).replace(",", ".")
        return float(parts["sign"] + parts["inner"] + digits + (parts["exponent"] or ""))

    point, comma = under("."), under(",")
    if cell.startswith(TYPED) or parts["exponent"]:
        point = comma = comma if point is None or "," in parts["digits"] else point
    if point is None and comma is None:
        return None
    unit = (parts["prefix"] or "") + (parts["suffix"] or "")
    return Number(point, comma, unit.casefold().removesuffix("s") or unit)
