"""The rules of a task: its parameters, legal actions, features and, if it states them, payoffs."""

import re
from collections.abc import Collection, Mapping
from fractions import Fraction
from statistics import fmean
from typing import Any

from portability import settings
from portability.framings.wording import FORMAT_FACTORS
from portability.games.base import Action, Game, Point
from portability.tasks.document import Entry
from portability.tasks.formula import Formula

MOST_VALUES = 10_000
MOST_OPTIONS = 50


def require_free_name(name: str, entry: Entry, taken: Collection[str] = ()) -> None:
    """Parameters, features and factors become columns of the table of decisions."""
    from portability.elicitation.decisions import ANSWER_COLUMNS, DESIGN_COLUMNS

    if not re.fullmatch(r"[^\W\d]\w*", name):
        raise entry.error(
            "A name has only letters, digits and underscores, and starts with a letter. Rename it."
        )
    if name in (*DESIGN_COLUMNS, *ANSWER_COLUMNS, *FORMAT_FACTORS, "cell", "story", "history"):
        raise entry.error(f"The table of decisions has its own column {name!r}. Rename this one.")
    if name in taken:
        raise entry.error(f"{name!r} already names something else in this task. Rename one of them.")


def option_names(entry: Entry) -> tuple[str, ...]:
    names = tuple(item.text() for item in entry.items())
    if len({name.casefold() for name in names}) < len(names):
        raise entry.error("Two options are the same, case aside. Give each its own name.")
    if not 2 <= len(names) <= MOST_OPTIONS:
        raise entry.error(f"A decision needs from 2 to {MOST_OPTIONS} options.")
    if any("\n" in name for name in names):
        raise entry.error("An option's name must fit on one line. Shorten it.")
    return names


def _plain(number: Fraction) -> int | float:
    return int(number) if number.denominator == 1 else float(number)


def _values(entry: Entry) -> tuple[Any, ...]:
    if not entry.is_mapping:
        items = entry.items()
        numeric = all(item.is_number for item in items)
        if not numeric and any(item.is_number for item in items):
            raise entry.error("This list mixes numbers and text. Make them all one or the other.")
        values = tuple(_plain(item.number()) if numeric else item.text() for item in items)
        if len(set(values)) < len(values):
            raise entry.error("A value is listed twice. Remove one.")
        return values
    parts = entry.fields(("from", "to"), ("step",))
    low, high = parts["from"].number(), parts["to"].number()
    step = parts["step"].number() if "step" in parts else Fraction(1)
    _require_steps(entry, low, high, step)
    return tuple(_plain(low + count * step) for count in range((high - low) // step + 1))


def _require_steps(entry: Entry, low: Fraction | int, high: Fraction | int, step: Fraction | int) -> None:
    if step <= 0 or high <= low or (high - low) % step:
        raise entry.error(
            f"Steps of {float(step):g} do not lead up from {float(low):g} to {float(high):g}. "
            "Change `from`, `to` or `step`."
        )
    if (high - low) / step > MOST_VALUES:
        raise entry.error(f"This range has more than {MOST_VALUES:,} steps. Give it a larger `step`.")


class TaskGame(Game):
    equilibrium_label = "best-paying action"

    def __init__(self, name: str, entries: Mapping[str, Entry]) -> None:
        self.name = name
        self.title = entries["title"].text() if "title" in entries else name.replace("_", " ").capitalize()
        parameters = entries["parameters"].mapping()
        for parameter, entry in parameters.items():
            require_free_name(parameter, entry)
        self.domain = {parameter: _values(entry) for parameter, entry in parameters.items()}
        self._numeric = [key for key, values in self.domain.items() if not isinstance(values[0], str)]
        self.options: tuple[str, ...] = ()
        if entries["actions"].is_mapping:
            self._read_amounts(entries["actions"])
        else:
            self._read_options(entries["actions"])
        self._read_features(entries.get("features"))
        self._payoffs = self._read_payoffs(entries["payoffs"]) if "payoffs" in entries else {}

    def _read_options(self, entry: Entry) -> None:
        self.options = option_names(entry)
        if any(item.is_number for item in entry.items()):
            raise entry.error(
                "Give amounts as a range, such as {from: 0, to: 10, step: 5}, or name the options."
            )
        counted = self.options[1] if len(self.options) == 2 else min(self.options)
        self.action_label = f"chance of choosing {counted}"

    def _read_amounts(self, entry: Entry) -> None:
        parts = entry.fields(("from", "to"), ("step",))
        self.step = parts["step"].whole() if "step" in parts else 1
        self._low = parts["from"].whole()
        top = parts["to"]
        self._top: int | str = top.whole() if top.is_number else top.text()
        if isinstance(self._top, str) and self._top not in self._numeric:
            raise top.error(settings.unknown("numeric parameter", self._top, self._numeric))
        for high in self.domain[self._top] if isinstance(self._top, str) else [self._top]:
            _require_steps(entry, self._low, Fraction(str(high)), self.step)
        self.action_label = f"amount, as a share of the range from {self._low} to {self._top}"

    def _read_features(self, entry: Entry | None) -> None:
        """The file's formulas, or else the numeric parameters, and indicators for the text parameters."""
        self._formulas: dict[str, Formula] = {}
        for name, formula in entry.mapping().items() if entry else ():
            require_free_name(name, formula, () if formula.text() == name else self.domain)
            self._formulas[name] = Formula(formula, self._numeric)
        self._indicators = {
            f"{name} = {value}": (name, value)
            for name, values in self.domain.items()
            if name not in self._numeric
            for value in values[1:] or values
        }
        varied_first = sorted(self._numeric, key=lambda name: len(self.domain[name]) == 1)
        names = [*(self._formulas or varied_first), *self._indicators]
        self.feature_labels = {name: name.replace("_", " ") for name in names}

    def _read_payoffs(self, entry: Entry) -> dict[str | None, Formula]:
        if not self.options:
            return {None: Formula(entry, [*self._numeric, "action"])}
        return {name: Formula(part, self._numeric) for name, part in entry.fields(self.options).items()}

    def actions(self, x: Point) -> range | tuple[str, ...]:
        if self.options:
            return self.options
        return range(self._low, (x[self._top] if isinstance(self._top, str) else self._top) + 1, self.step)

    def payoffs(self, x: Point, action: Action, others: None = None) -> tuple[float, ...]:
        """Empty if the file states none."""
        if not self._payoffs:
            return ()
        formula = self._payoffs[str(action) if self.options else None]
        return (formula({**x, "action": action}),)

    def features(self, x: Point) -> dict[str, float]:
        computed = {name: formula(x) for name, formula in self._formulas.items()}
        indicators = {key: float(x[name] == value) for key, (name, value) in self._indicators.items()}
        known = {**x, **computed, **indicators}
        return {name: known[name] for name in self.feature_labels}

    def equilibrium(self, x: Point) -> float | None:
        """The mean of the best-paying actions, on the scale of `action_label`."""
        if not self._payoffs:
            return None
        pays = {action: self.payoffs(x, action)[0] for action in self.actions(x)}
        most = max(pays.values())
        shares = [self.share(x, action) for action, pay in pays.items() if pay == most]
        return fmean(share == min(self.options) if isinstance(share, str) else share for share in shares)
