"""The class beside the models, on the same framings and payoff points.

A class's TV has a noise floor and an exactly scored model's has none, so they are compared on the divergence.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from portability import settings
from portability.classroom.inference import FEWEST_FOR_INTERVAL, ClassAnswers
from portability.classroom.questionnaire import SHEET, Questionnaire, read_papers
from portability.classroom.sheet import Papers, read_sheet
from portability.elicitation.decisions import draw_table, usability
from portability.elicitation.interview import DEFAULT_MODEL
from portability.estimation import verdict
from portability.games import GAMES
from portability.settings import setting
from portability.study import Study, analyse
from portability.subjects.endpoint import address

CLASS = "the class"
COLUMNS = [
    *("game", "subject", "students", "usable_share", "tv", "noise_floor", "p_value"),
    *("divergence", "divergence_low", "divergence_high", "divergence_p_value", "verdict"),
]
_SHIPPED = (DEFAULT_MODEL, "HuggingFaceTB/SmolLM2-135M-Instruct")


@dataclass(frozen=True, kw_only=True)
class Tally:
    folder: Path = setting(Path(), settings.path, "the folder made by `portability questionnaire`")
    answers: Path | None = setting(None, settings.path, f"the filled sheet (default: {SHEET} in that folder)")
    models: Sequence[str] = setting(
        _SHIPPED, settings.several(settings.text), "models whose stored replies stand beside the class"
    )
    reuse: tuple[Path, ...] = setting(
        (), settings.several(settings.path, allow_none=True), "--out folders that hold more models' replies"
    )
    base_url: str | None = setting(None, address.base_url, "the endpoint at which those models were asked")
    temperature: float = setting(1.0, settings.number(0), "the temperature at which they were asked")
    max_tokens: int | None = setting(None, settings.whole(1), "their longest reply, if that was set")
    permutations: int = setting(999, settings.whole(1), "shuffles of the students")

    def __post_init__(self) -> None:
        settings.read_settings(self)

    @cached_property
    def _asked(self) -> tuple[Questionnaire, Papers]:
        return read_papers(self.folder)

    @cached_property
    def decisions(self) -> pd.DataFrame:
        return read_sheet(self.answers or self.folder / SHEET, self._asked[1])

    @cached_property
    def results(self) -> pd.DataFrame:
        """For each game, a row for the class and then one for each model."""
        return pd.DataFrame(list(self._rows()), columns=COLUMNS).astype({"students": "Int64"})

    def _rows(self) -> Iterator[dict[str, Any]]:
        for game, answers in self.decisions.groupby("game", sort=False):
            models = [self._model(str(game), model) for model in self.models]
            own = ClassAnswers(answers, list(GAMES[str(game)].feature_labels)).summary(self.permutations)
            # The test of the response to payoffs treats rows as independent, so its sentence is left out.
            words = verdict(own | {"payoff_sd": None, "framing_sd": None})
            yield own | {"game": game, "subject": CLASS, "verdict": words}
            for model, row in zip(self.models, models, strict=True):
                yield row | {"game": game, "subject": model, "verdict": _against(row, own)}

    def _model(self, game: str, model: str) -> dict[str, Any]:
        design = self._asked[0]
        asked = {name: getattr(self, name) for name in ("reuse", "base_url", "temperature", "max_tokens")}
        study = Study(
            model=model, games=(game,), framings=design.framings, points=design.points, draws=1, **asked
        )
        first = study.requests()
        if not all(study.stored(first)):
            return {}
        while all(study.stored([replace(request, draw=study.draws - 1) for request in first])):
            study = replace(study, draws=2 * study.draws)  # Until it covers every stored draw.
        decisions = study.decisions(ask=False)
        summary = analyse(decisions, study.wordings[game]).summary()
        # Its interval is over framings, and would not mean what the class's does.
        unlike = dict.fromkeys(("divergence_low", "divergence_high"), float("nan"))
        return summary | unlike | {"flagged": usability(draw_table(decisions))["flagged"]}


def _against(model: dict[str, Any], own: dict[str, Any]) -> str:
    if not model:
        return (
            "Its replies are not stored. Run `portability elicit`, name its --out in --reuse, and repeat any "
            "--base-url, --temperature and --max-tokens."
        )
    if pd.isna(model["divergence"]):
        return "It cannot be compared with the class: the divergence needs two usable draws a cell."
    stated = f"Its divergence is {round(model['divergence'], 4) + 0.0:.4f}"
    if "divergence_low" not in own:
        return f"{stated}. To compare, each framing needs {FEWEST_FOR_INTERVAL} students whose answers vary."
    if model["divergence"] > own["divergence_high"]:
        place, meaning = "above", "these framings move it more than they move the class"
    elif model["divergence"] < own["divergence_low"]:
        place, meaning = "below", "these framings move it less than they move the class"
    else:
        place, meaning = "inside", "these answers cannot tell the two apart"
    caution = "" if model["exact"] else " The model's own sampling noise is not allowed for."
    caution += " Caution: few of its answers were usable." if model["flagged"] else ""
    return f"{stated}, {place} the class's 95% interval: {meaning}.{caution}"
