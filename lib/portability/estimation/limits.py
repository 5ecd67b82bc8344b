"""The largest study that is accepted. Each limit is far above real use, and is checked before the work."""

from portability.errors import PortabilityError

FRAMINGS = 2_000
OPTIONS = 50
LEVELS = 101
COEFFICIENTS = 200
DRAWS_AT_A_POINT = 999_999_999
NUMBERS = 20_000_000
"""The size of any one working table."""
FOLDS = 5


def check(size: float, limit: int, what: str, advice: str) -> None:
    if size > limit:
        raise PortabilityError(f"There are {size:,.0f} {what}, and the limit is {limit:,}. {advice}")


def check_design(*, framings: int, points: int, coefficients: int, draws: int = 1) -> None:
    """Refuse, from its sizes alone, a design that the estimator would refuse once it was answered.

    `coefficients` counts one for each numeric feature and one for each label of a categorical one. `draws`
    is per cell, and 1 where cells are exact. The grid is the default one, of 5 levels.
    """
    check(framings, FRAMINGS, "framings", "Ask for fewer framings.")
    check(coefficients, COEFFICIENTS, "coefficients to fit", "Use fewer features, or fewer labels.")
    check(framings * draws, DRAWS_AT_A_POINT, "draws at one point", "Ask for fewer draws.")
    numbers = framings * points * min(draws, FOLDS) * max(coefficients, 5)
    check(numbers, NUMBERS, "numbers in a fit", "Ask for fewer framings or points, or use fewer features.")
