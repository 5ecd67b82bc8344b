"""The tool schemas that can be filled in, and the JSON text that each of their fields allows."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from portability.errors import PortabilityError

_DIGITS = 12
_DECIMALS = 6
_NUMBER_SO_FAR = re.compile(r" (-?)(?:(0|[1-9][0-9]*)(?:\.([0-9]*))?)?")
_BOUNDS = {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"}
_NOTES = {"type", "description", "title", "default", "examples"}


@dataclass(frozen=True)
class Number:
    """A space and a JSON number with no exponent, from `least` to `most` in units of its last decimal."""

    least: int
    most: int
    decimals: int

    @classmethod
    def within(cls, schema: Mapping[str, Any]) -> "Number":
        decimals = _DECIMALS if schema["type"] == "number" else 0
        limit = 10 ** (_DIGITS + decimals) - 1
        bound = {name: Fraction(str(schema[name])) * 10**decimals for name in _BOUNDS & schema.keys()}
        least = max(
            math.ceil(bound.get("minimum", -limit)), math.floor(bound.get("exclusiveMinimum", -limit)) + 1
        )
        most = min(
            math.floor(bound.get("maximum", limit)), math.ceil(bound.get("exclusiveMaximum", limit)) - 1
        )
        return cls(max(least, -limit), min(most, limit), decimals)

    def can_start(self, text: str) -> bool:
        """Whether `text` can be completed to a number within the bounds."""
        return any(low <= high for low, high in self._reach(text))

    def is_whole(self, text: str) -> bool:
        """Whether `text` is already a number within the bounds."""
        if not (text[-1:].isdigit() and self.can_start(text)):
            return False
        value = Fraction(text) * 10**self.decimals
        return self.least <= value <= self.most and (value < 0 or "-" not in text)

    def _reach(self, text: str) -> list[tuple[int, int]]:
        """The spans of magnitudes that `text` can grow into, cut to the bounds."""
        if text == " ":
            return [(self.least, self.most)]
        if not (match := _NUMBER_SO_FAR.fullmatch(text)):
            return []
        sign, whole, fraction = match.groups()
        least, most = (max(-self.most, 1), -self.least) if sign else (self.least, self.most)
        if whole is None:
            return [(least, most)]
        if fraction is None:
            digits, places = (
                int(whole),
                [self.decimals + more for more in range(1 if whole == "0" else _DIGITS)],
            )
        elif self.decimals and len(fraction) <= self.decimals:
            digits, places = int(whole + fraction), [self.decimals - len(fraction)]
        else:
            return []
        return [(max(digits * 10**n, least), min((digits + 1) * 10**n - 1, most)) for n in places]


def fields(function: Mapping[str, Any]) -> dict[str, Number | None]:
    """The grammar of each argument, in the schema's order. None stands for a string."""
    found: dict[str, Number | None] = {}
    for name, schema in function.get("parameters", {}).get("properties", {}).items():
        kind, rules = schema.get("type"), schema.keys() - _NOTES
        if kind == "string" and not rules:
            found[name] = None
        elif kind in ("number", "integer") and rules <= _BOUNDS and Number.within(schema).can_start(" "):
            found[name] = Number.within(schema)
        else:
            raise PortabilityError(
                f"The embedded model cannot fill in {name!r}. Make it a free string, or a number with only "
                "bounds that some value meets."
            )
    if not found:
        raise PortabilityError("The tool has no parameters. Give it one or more, in the OpenAI format.")
    return found
