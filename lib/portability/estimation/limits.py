"""The largest study that is accepted. Each limit is far above real use, and is checked before the work."""

from portability.errors import PortabilityError

FRAMINGS = 2_000
OPTIONS = 50
LEVELS = 101
COEFFICIENTS = 200
DRAWS_AT_A_POINT = 999_999_999
NUMBERS = 20_000_000
"""The size of any one working table."""


def check(size: float, limit: int, what: str, advice: str) -> None:
    if size > limit:
        raise PortabilityError(f"There are {size:,.0f} {what}, and the limit is {limit:,}. {advice}")
