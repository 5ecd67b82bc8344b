"""Settings declared once, and accepted alike from Python, the command line and papermill.

The last two pass text (`"false"`, `"a,b"`), so each setting names a reader that converts and checks it.
"""

import difflib
import json
import math
import os
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field, fields
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, Self

from portability.errors import PortabilityError

Reader = Callable[[Any], Any]

MOST_CALLS = 2_000_000
"""A study's questions and replies are all held in memory, at a few kilobytes each."""


def setting(default: Any, read: Reader, help: str, **usage: Any) -> Any:
    """A field of `Settings`. The command line makes a flag of it, with argparse's options in `usage`."""
    return field(default=default, metadata={"read": read, "usage": {"help": help, **usage}})


@dataclass(frozen=True)
class Settings:
    """A record whose fields are converted and checked as it is made. It shows those that were changed."""

    unused_settings: ClassVar[tuple[str, ...]] = ()
    """Inherited settings that this kind has no use for. They get no flag."""

    def __init_subclass__(cls) -> None:
        cls.__repr__ = Settings.__repr__  # type: ignore[method-assign]

    def __post_init__(self) -> None:
        for spec in fields(self):
            value = getattr(self, spec.name)
            unset = spec.default is None and isinstance(value, str | None) and value in (None, "", "None")
            value = None if unset else read_setting(spec.name, value, spec.metadata["read"])
            object.__setattr__(self, spec.name, value)

    def __repr__(self) -> str:
        changed = (spec.name for spec in fields(self) if getattr(self, spec.name) != spec.default)
        return f"{type(self).__name__}({', '.join(f'{name}={getattr(self, name)!r}' for name in changed)})"

    @classmethod
    def of(cls, given: Mapping[str, Any], **changes: Any) -> Self:
        """The record whose settings are among some flags, a notebook's variables or another record's."""
        return cls(**{spec.name: given[spec.name] for spec in fields(cls) if spec.name in given} | changes)


def read_setting(name: str, value: Any, read: Reader) -> Any:
    try:
        return read(value)
    except PortabilityError:
        raise
    except (TypeError, ValueError) as error:
        raise PortabilityError(f"{name} must be {error}, not {value!r}.") from None


def limit_calls(calls: int, lower: str) -> None:
    """Refuse a design that is too large, before any of it is built. `lower` names the settings at fault."""
    if calls > MOST_CALLS:
        raise PortabilityError(
            f"This design has up to {calls:,} calls, and one study can hold {MOST_CALLS:,}. Lower {lower}."
        )


def unknown(kind: str, name: object, known: Iterable[str]) -> PortabilityError:
    """The error for a name that is not one of `known`."""
    known = list(known)
    close = difflib.get_close_matches(str(name), known, n=1)
    hint = f" Did you mean {close[0]!r}?" if close else ""
    return PortabilityError(f"Unknown {kind} {name!r}.{hint} Choose from: {', '.join(known)}.")


def as_float(value: Any) -> float:
    """NaN for what is no number."""
    try:
        return math.nan if isinstance(value, bool) else float(value)
    except (TypeError, ValueError, OverflowError):
        return math.nan


def number(least: float, most: float = math.inf, *, whole: bool = False) -> Reader:
    def read(value: Any) -> float:
        parsed = as_float(value)
        if not (math.isfinite(parsed) and least <= parsed <= most and (parsed.is_integer() or not whole)):
            bound = f" and at most {most:,}" * (most < math.inf)
            raise ValueError(f"a {'whole ' * whole}number of at least {least}{bound}")
        return int(value if isinstance(value, int) else parsed) if whole else parsed

    return read


whole = partial(number, whole=True)


def flag(value: Any) -> bool:
    word = str(value).strip().lower()
    if word not in ("true", "yes", "1", "false", "no", "0"):
        raise ValueError("true or false")
    return word in ("true", "yes", "1")


def text(value: Any) -> str:
    if not isinstance(value, str | os.PathLike) or not str(value).strip():
        raise ValueError("some text")
    return str(value).strip()


def path(value: Any) -> Path:
    # papermill passes a folder called 2024 as a number.
    return Path(text(str(value) if type(value) is int else value)).expanduser()


def mapping(value: Any) -> dict[str, Any]:
    try:
        value = json.loads(value) if isinstance(value, str) else value
    except json.JSONDecodeError:
        value = None
    if not isinstance(value, Mapping):
        raise ValueError("a JSON object")
    return dict(value)


def one_of(kind: str, known: Collection[str], aliases: Mapping[str, str] | None = None) -> Reader:
    """A name from `known`, in any case, with hyphens, underscores or spaces between its words."""

    def plain(name: str) -> str:
        return name.lower().replace("_", "-").replace(" ", "-")

    def read(value: Any) -> str:
        if text(value) in known:
            return text(value)
        names = {plain(name): name for name in known} | dict(aliases or {})
        if plain(text(value)) not in names:
            raise unknown(kind, value, known)
        return names[plain(text(value))]

    return read


def several(read_one: Reader, *, allow_none: bool = False, repeats: bool = False) -> Reader:
    """A sequence, or text with commas between its items. Repeats are dropped unless `repeats` is true."""

    def read(value: Any) -> tuple[Any, ...]:
        if isinstance(value, str):
            value = [item for item in value.split(",") if item.strip()]
        elif not isinstance(value, Iterable):
            value = [] if value is None else [value]
        items = tuple(map(read_one, value))
        if not items and not allow_none:
            raise ValueError("a list of at least one item")
        return items if repeats else tuple(dict.fromkeys(items))

    return read


names = several(text, allow_none=True)


def same_place(first: Path, second: Path) -> bool:
    """Whether two paths name one file or folder, also on a disk that ignores case."""
    both = first.exists() and second.exists()
    return first.samefile(second) if both else first.resolve() == second.resolve()
