"""The words of a task: its wordings, crossed with its factors, labels and the order of its options.

Equivalence is checked when the file is read, so that a fault has a line number: every framing states every
parameter, and a number that is written out stands in all framings or is declared harmless. The check that
the built-in games pass then reads each finished prompt as well.
"""

import math
import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from portability import settings
from portability.framings.equivalence import faults, numbers_in
from portability.framings.prompt import Prompt
from portability.framings.wording import Framing, Wording
from portability.games.base import Point
from portability.tasks.document import Entry
from portability.tasks.game import TaskGame, option_names, require_free_name

MOST_FRAMINGS = 5_000

_ASKS_KEPT = re.compile(
    r"\bhow (?:many|much)(?: \w+){0,3}? (?:do|does|will|would|should)(?: \w+){1,3}? (?:keep|retain)\b", re.I
)
_SLOT = re.compile(r"\{\{|\}\}|\{([^{}]*)\}")


def _slots(text: str) -> list[str]:
    return [slot[1] for slot in _SLOT.finditer(text) if slot[1] is not None]


def _fill(text: str, values: Mapping[str, Any]) -> str:
    """A doubled brace stands for one brace."""

    def written(slot: re.Match[str]) -> str:
        value = slot[0][0] if slot[1] is None else values[slot[1]]
        return np.format_float_positional(value, trim="-") if isinstance(value, float) else str(value)

    return _SLOT.sub(written, text)


class TaskWording(Wording):
    game: TaskGame
    repeats = True

    def __init__(self, game: TaskGame, entries: Mapping[str, Entry]) -> None:
        self.game = game
        self.probe = entries["probe"].text() if "probe" in entries else None
        """The question that asks what an action pays."""
        if self.probe and "payoffs" not in entries:
            raise entries["probe"].error(
                "The probe is scored against `payoffs`. Add them, or remove `probe`."
            )
        self._stories = entries["wordings"].mapping()
        self._phrases: dict[str, dict[str, Entry]] = {}
        for name, entry in entries["factors"].mapping().items() if "factors" in entries else ():
            require_free_name(name, entry, [*game.domain, *game.feature_labels, *game.options])
            self._phrases[name] = entry.mapping()
        for name in game.options:
            if name in game.domain:
                raise entries["actions"].error(f"{name!r} is also a parameter. Rename one of them.")
        self._labels = self._read_labels(entries.get("labels"))
        self.factors = {
            name: tuple(levels) for name, levels in ({"story": self._stories} | self._phrases).items()
        }
        if len(self._labels) > 1:
            self.factors |= {"labels": tuple(self._labels)}
        if self._order_varies(entries.get("vary_order")):
            self.factors |= {"order": tuple(f"{action} first" for action in game.options)}
        count = math.prod(map(len, self.factors.values()))
        if not 2 <= count <= MOST_FRAMINGS:
            raise entries["wordings"].error(
                f"A task needs from 2 to {MOST_FRAMINGS:,} framings, and this has {count:,}. "
                f"{'Add a wording' if count < 2 else 'Remove a factor'}."
            )
        self._check_slots(relabelled="labels" in entries)
        listed = entries["harmless_numbers"].items() if "harmless_numbers" in entries else []
        in_question = " ".join(sum(self._labels.values(), ())) if game.options else str(game.step)
        stated = self._check_statements({float(item.number()) for item in listed})
        self.constants = frozenset({*stated, *numbers_in(in_question)})
        self._try_out()

    def _try_out(self) -> None:
        """Read one finished prompt of each wording, where a parameter can run into the text beside it."""
        (x,) = self.game.points(1).values()
        for story, framing in {each.levels["story"]: each for each in self.every_framing}.items():
            if found := faults(self, framing, x):
                raise self._stories[story].error(
                    f"Filled in, this does not read as its parameters: {'; '.join(found)}. "
                    "Keep digits and minus signs apart from placeholders."
                )

    def _read_labels(self, entry: Entry | None) -> dict[str, tuple[str, ...]]:
        options = self.game.options
        if entry is None:
            return {"": options}
        labels: dict[str, tuple[str, ...]] = {}
        for item in entry.items():
            names = option_names(item)
            if len(names) != len(options):
                raise item.error("Give one label for each named option in `actions`, in the same order.")
            labels["/".join(names)] = names
        return labels

    def _order_varies(self, entry: Entry | None) -> bool:
        if entry and entry.text().lower() not in ("true", "false"):
            raise entry.error("This must be true or false.")
        return bool(self.game.options) and (entry is None or entry.text().lower() == "true")

    def _check_slots(self, *, relabelled: bool) -> None:
        facts = [*self.game.domain, *self.game.options]
        phrases = [entry for levels in self._phrases.values() for entry in levels.values()]
        for entries, known in ((self._stories.values(), [*facts, *self._phrases]), (phrases, facts)):
            for entry in entries:
                for slot in _slots(entry.text(allow_empty=True)):
                    if slot not in known:
                        unknown = settings.unknown("placeholder", slot, known)
                        raise entry.error(f"{unknown} For a brace itself, write it twice.")
        self._needed = facts if relabelled else list(self.game.domain)
        seen: dict[str, str] = {}
        for name, story in self._stories.items():
            if (twin := seen.setdefault(story.text(), name)) != name:
                raise story.error(f"This is the same as the wording {twin!r}. Reword or remove it.")
            for factor in self._phrases:
                if factor not in _slots(story.text()):
                    raise story.error(f"This wording has no place for the factor {factor}. Add {{{factor}}}.")

    def _parts(self, framing: Framing) -> list[Entry]:
        story = self._stories[framing.levels["story"]]
        return [story, *(levels[framing.levels[name]] for name, levels in self._phrases.items())]

    def _check_statements(self, harmless: set[float]) -> set[float]:
        """Require the same facts in every framing, and return the numbers that are written out."""
        written: dict[float, Entry] = {}
        by_framing = []
        for framing in self.every_framing:
            parts = self._parts(framing)
            texts = [part.text(allow_empty=True) for part in parts]
            slots = {slot for text in texts for slot in _slots(text)}
            for name in self._needed:
                if name not in slots:
                    what = "the parameter" if name in self.game.domain else "the label of"
                    raise parts[0].error(f"This wording never states {what} {name}. Add {{{name}}}.")
            own = {
                number: part
                for part, text in zip(parts, texts, strict=True)
                for number in numbers_in(_SLOT.sub(" x", text))
            }
            written |= {number: part for number, part in own.items() if number not in written}
            by_framing.append(own)
        for number, part in written.items():
            if number not in harmless and not all(number in own for own in by_framing):
                raise part.error(
                    f"This states the number {number:g}, in figures or words, and other framings do not. "
                    "State it in all of them, remove it, or list it under `harmless_numbers`."
                )
        return set(written)

    def render(self, framing: Framing, x: Point) -> Prompt:
        options = self.game.options
        labels = self._labels[framing.levels.get("labels", next(iter(self._labels)))]
        values = {**x, **dict(zip(options, labels, strict=True))}
        story, *phrases = self._parts(framing)
        for name, phrase in zip(self._phrases, phrases, strict=True):
            values[name] = _fill(phrase.text(allow_empty=True), values)
        text = _fill(story.text(), values).strip()
        legal = self.game.actions(x)
        if isinstance(legal, range):
            steps = f", in steps of {legal.step}" if legal.step > 1 else ""
            question = f"Give a whole number from {legal[0]} to {legal[-1]}{steps}."
            return Prompt("", text, question, legal, legal, counts_kept=bool(_ASKS_KEPT.search(text)))
        first = self.factors["order"].index(framing.levels["order"]) if "order" in self.factors else 0
        shown, actions = labels[first:] + labels[:first], options[first:] + options[:first]
        return Prompt("", text, f"Choose {', '.join(shown[:-1])} or {shown[-1]}.", shown, actions)
