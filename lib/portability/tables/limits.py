"""The largest table that is accepted. Sizes are checked before any row is parsed."""

from portability.errors import PortabilityError

ROWS = 5_000_000
BYTES = 2_000_000_000
"""Of a file, and of a workbook once unzipped."""
BYTES_AT_ONCE = 100_000_000
"""Of one line, or of a JSON array."""


def check(size: int, limit: int, what: str) -> None:
    if size > limit:
        raise PortabilityError(
            f"The table is too large: over the limit of {limit:,} {what}. "
            "Split it, drop unused columns, or merge identical rows and give a count column."
        )
