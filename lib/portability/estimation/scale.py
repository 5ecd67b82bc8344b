"""From actions to [0, 1], and from [0, 1] to the grid.

An amount becomes a share of its range. A two-way choice becomes 0 or 1. Three or more options become one
*channel* each: that option against the rest.

The grid has L equally spaced levels. s(v) shares v between its two neighbouring levels so that its mean
is v ("split"), or puts it all on the closest one, upward at a tie ("nearest").
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from portability import settings
from portability.errors import PortabilityError
from portability.estimation import columns, limits

ROUNDINGS = ("split", "nearest")
TOLERANCE = 1e-9
"""Numbers this close are equal but for floating-point error."""


@dataclass(frozen=True)
class Grid:
    levels: int = 5
    rounding: str = "split"

    @classmethod
    def read(cls, levels: Any, rounding: Any) -> "Grid":
        levels = settings.read_setting("levels", levels, settings.whole(2))
        limits.check(levels, limits.LEVELS, "grid levels", "Ask for fewer levels.")
        return cls(
            levels, settings.read_setting("rounding", rounding, settings.one_of("rounding", ROUNDINGS))
        )

    def spread(self, values: np.ndarray) -> np.ndarray:
        """s(v), with the levels along a new first axis."""
        position = np.multiply(values, self.levels - 1, order="C")
        if self.rounding == "nearest":
            position = np.floor(position + 0.5 + TOLERANCE)
        weights = np.subtract.outer(np.arange(self.levels, dtype=float), position)
        np.abs(weights, out=weights)
        np.subtract(1, weights, out=weights)
        return np.maximum(weights, 0, out=weights)


@dataclass(frozen=True)
class Scale:
    """The ends of the range of an amount, or the options of a choice."""

    low: float = 0.0
    high: float = 1.0
    origin: str = "given"
    options: tuple[Any, ...] = ()

    def describe(self) -> str:
        if self.options:
            return "a choice among " + ", ".join(map(str, self.options))
        return f"{self.low:g} to {self.high:g} ({self.origin})"

    def encode(self, actions: pd.Series) -> np.ndarray:
        """Each row's share, or the place of its option. NaN if blank."""
        if self.options:
            codes, found = columns.labels(actions)
            return np.array([*map(self.options.index, found), np.nan])[codes]
        amounts = columns.numbers(actions)
        shares = (amounts - self.low) / ((self.high - self.low) or 1.0)
        outside = (shares < -TOLERANCE) | (shares > 1 + TOLERANCE)
        if outside.any():
            raise PortabilityError(
                f"Column {actions.name!r} holds {amounts[outside][0]:g}, outside the range {self.low:g} to "
                f"{self.high:g}. Widen the range, or blank the answers that are out of range."
            )
        return np.clip(shares, 0, 1)

    def channels(self, encoded: np.ndarray) -> np.ndarray:
        """The value of each encoded action on each channel: [channel, action]."""
        if len(self.options) > 2:
            return np.equal.outer(np.arange(len(self.options)), encoded).astype(float)
        return encoded[None]


def read_scale(actions: pd.Series, given: Any) -> Scale:
    if given is not None:
        try:
            low, high = (float(end) for end in (given.split(",") if isinstance(given, str) else given))
        except (TypeError, ValueError):
            low = high = np.nan
        if not (np.isfinite([low, high]).all() and low < high):
            raise PortabilityError(f"range must be two numbers, the lower first, not {given!r}.")
        return Scale(low, high)
    amounts = columns.numbers_if_any(actions)
    if amounts is None:
        options = columns.labels(actions)[1]
        limits.check(len(options), limits.OPTIONS, f"distinct labels in {actions.name!r}", "Is it free text?")
        return Scale(options=tuple(options))
    seen = amounts[~np.isnan(amounts)]
    if not len(seen) or (seen.min() >= -TOLERANCE and seen.max() <= 1 + TOLERANCE):
        return Scale(origin="assumed")
    return Scale(float(seen.min()), float(seen.max()), "observed")


def scale_of_groups(actions: pd.Series, given: Any) -> Scale | None:
    """The scale that all groups of a table share. With over two labels each has its own: games may differ."""
    scale = read_scale(actions, given)
    return scale if len(scale.options) <= 2 else None


def common_scales(first: Scale, second: Scale) -> tuple[Scale, Scale]:
    """Scales on which two subjects' actions mean the same. A range that was given is kept."""
    if bool(first.options) != bool(second.options):
        raise PortabilityError("One analysis is of amounts and the other of choices. Compare like with like.")
    ends = [(each.low, each.high) for each in (first, second)]
    if first.options:
        both = Scale(options=tuple(columns.labels(pd.Series([*first.options, *second.options]))[1]))
    elif first.origin == second.origin == "given":
        return first, second
    elif {first.origin, second.origin} == {"given", "assumed"} and ends[0] != ends[1]:
        raise PortabilityError("Only one analysis has a range, and the other may hold shares. Give both one.")
    else:
        both = Scale(min(first.low, second.low), max(first.high, second.high), "observed")
    return both, both
