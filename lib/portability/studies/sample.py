"""One subject's answers in one game under one prompting, and the results that follow from them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import pandas as pd

from portability.elicitation.conditions import Conditions, conditions
from portability.elicitation.decisions import Answered, decision_table, draw_table
from portability.elicitation.reading import Reading
from portability.estimation.analysis import Analysis
from portability.estimation.flips import Actions, Flips, flips
from portability.estimation.inference import LEVEL
from portability.estimation.judge import judge, more_answers
from portability.estimation.models import MEANS
from portability.framings.wording import FORMAT_FACTORS, Framing, Wording
from portability.games.base import Point
from portability.studies import naming
from portability.studies.habits import by_label, by_position, same_keystrokes

FROM_PROSE = "read from prose"
"""The column that marks the least sure readings. No parameter or factor can have this name."""
_FAR_BELOW = 0.25
"""Where no answer reaches this share of the range, the upper limit says nothing of their size."""


@dataclass(frozen=True)
class Sample:
    answered: Sequence[Answered]
    decisions: pd.DataFrame
    options: dict[str, Any]
    """Those of `Analysis`."""
    reference_name: str | None = None

    @classmethod
    def of(cls, answered: Sequence[Answered], decisions: pd.DataFrame, options: Mapping[str, Any]) -> Self:
        """`options` may name the `reference` too."""
        of_analysis = {name: value for name, value in options.items() if name != "reference"}
        return cls(answered, decisions, of_analysis, options.get("reference"))

    @property
    def wording(self) -> Wording:
        return self.answered[0].question.wording

    @cached_property
    def analysis(self) -> Analysis:
        return analyse(self.decisions, self.wording, **self.options)

    @cached_property
    def _keystrokes_tv(self) -> float:
        """The TV of a habit of label, or of a habit of position if that gives more."""
        if self.wording.game.numbers or not any(name in self.wording.factors for name in FORMAT_FACTORS):
            return 0.0
        habits = [by_label, by_position] if self.wording.game.options else [by_label]
        tables = (decision_table("", same_keystrokes(self.answered, habit)) for habit in habits)
        options = self.options | {"permutations": 0}
        return max(analyse(table, self.wording, **options).targets()["tv"].mean() for table in tables)

    @cached_property
    def _draws(self) -> pd.DataFrame:
        return draw_table(self.decisions)

    @cached_property
    def conditions(self) -> Conditions:
        return conditions([(question.request(), reply) for question, reply, _ in self.answered])

    @cached_property
    def framings(self) -> dict[str, Framing]:
        """Those that were asked, by name."""
        return {question.framing.name: question.framing for question, _, _ in self.answered}

    @cached_property
    def points(self) -> dict[Any, Point]:
        """In the order in which they were asked."""
        return {question.point: question.x for question, _, _ in self.answered}

    def label(self, framing: Framing) -> str:
        """What the user calls a framing."""
        return naming.label(self.wording, framing, self.framings.values())

    @cached_property
    def by_framing(self) -> dict[str, pd.DataFrame]:
        return {str(name): rows for name, rows in self.decisions.groupby("framing", sort=False)}

    @cached_property
    def reference(self) -> Framing | None:
        """Of a user's own prompts, the one that the others are judged against."""
        if not (named := naming.reference_called(self.wording, self.reference_name)):
            return None
        alike = (each for each in self.framings.values() if each.levels["story"] == named.levels["story"])
        return self.framings.get(named.name) or next(alike, next(iter(self.framings.values())))

    @cached_property
    def actions(self) -> Actions:
        game = self.wording.game
        if game.options:
            return Actions.OPTIONS
        is_open = game.numbers and game.numbers.high is None
        return Actions.OPEN if is_open or self.decisions["action"].max() < _FAR_BELOW else Actions.SHARES

    def flips_between(self, first: pd.DataFrame, second: pd.DataFrame, population: int = 0) -> Flips:
        confidence = self.options.get("confidence", LEVEL)
        return flips(first, second, self.actions, population=population, confidence=confidence)

    def _flips(self, tables: Mapping[str, pd.DataFrame]) -> dict[str, Flips]:
        if not self.reference:
            return {}
        reference, population = tables[self.reference.name], self.wording.game.size or 0
        others = {name: rows for name, rows in tables.items() if name != self.reference.name}
        return {name: self.flips_between(reference, rows, population) for name, rows in others.items()}

    @cached_property
    def flips(self) -> dict[str, Flips]:
        """Of each of a user's own prompts, against the reference."""
        return self._flips(self.by_framing)

    def _flip_figures(self) -> dict[str, Any]:
        """The worst wording's count, and bounds that hold for every wording."""
        if not self.reference or not self.flips:
            return {}
        name = max(self.flips, key=lambda name: (self.flips[name].interval.low, self.flips[name].changed))
        worst, loosest = self.flips[name], max(self.flips.values(), key=lambda each: each.interval.high)
        figures = {
            "reference": self.reference.name,
            "worst_wording": naming.change(self.wording, self.framings[name], self.reference),
            "cases_compared": len(worst.by_case),
            "cases_changed": worst.changed,
            "cases_changed_again": worst.again,
            "flips": worst.interval.estimate,
            "flips_low": worst.interval.low,
            "flips_high": loosest.interval.high,
            "flips_doubt": loosest.widest,
        }
        if self.decisions["read_as"].eq(Reading.PROSE).any():
            strict = self._flips({name: _without_prose(rows) for name, rows in self.by_framing.items()})
            figures["strict_flips_low"] = max(each.interval.low for each in strict.values())
            figures["strict_flips_high"] = max(each.interval.high for each in strict.values())
        return figures

    @cached_property
    def row(self) -> dict[str, Any]:
        """The summary of its analysis, with what only the prompts and replies can tell."""
        figures, draws, game = self.analysis.summary(), self._draws, self.wording.game
        least_usable = draws.groupby("framing")["mass"].mean().min()
        row = figures | {
            "least_usable_share": least_usable,
            "cut_short": draws["cut_short"].mean(),
            "flagged": bool(draws["mass"].mean() < 0.5 or least_usable < 0.2),
            "missing": 0,
            "prose_share": draws["read_as"].eq(Reading.PROSE).mean(),
            "asked_again": draws["asked_again"].mean(),
            "keystrokes_tv": self._keystrokes_tv if figures["targets"] else math.nan,
            "decision": "" if game.unordered_options else game.decision_label,
            "conditions": " ".join(self.conditions.sentences),
            "replayed": self.conditions.replayed,
            **self._flip_figures(),
        }
        return row | {"verdict": judge(row).verdict.value, "more_calls": more_answers(row)}


def _without_prose(rows: pd.DataFrame) -> pd.DataFrame:
    is_prose = rows["read_as"].eq(Reading.PROSE)
    return rows.assign(action=rows["action"].mask(is_prose), mass=rows["mass"].mask(is_prose, 0.0))


def analyse(decisions: pd.DataFrame, wording: Wording, **options: Any) -> Analysis:
    """The analysis of one game's rows in a table of decisions."""
    decisions = decisions.infer_objects()
    # A scored draw's probabilities are to sum to its legal mass, so that the rest counts as unusable.
    draws = [decisions[name] for name in ("framing", "point", "draw")]
    mass = (decisions["mass"] * decisions["probability"]).groupby(draws).transform("sum")
    decisions = decisions.assign(probability=decisions["probability"] * mass)
    columns: dict[str, Any] = {name: name for name in ("action", "draw", "probability", "exact", "point")}
    columns |= {"environment": "framing", "features": list(wording.game.feature_labels), "game": wording.game}
    if pd.api.types.is_numeric_dtype(decisions["action"]):
        columns["range"] = wording.game.limits or (0, 1)
        decisions = decisions.assign(action=wording.game.in_units(decisions["action"]))
    if wording.game.free_text:
        columns["model"] = MEANS
    # A task's column such as `id` or `user` names no participant.
    columns |= {
        "independent": True,
        "factors": [name for name in (*wording.factors, "history") if name in decisions],
    }
    if "read_as" in decisions:
        decisions = decisions.assign(**{FROM_PROSE: decisions["read_as"].eq(Reading.PROSE)})
        columns["from_prose"] = FROM_PROSE
    return Analysis(decisions, **columns | options)
