"""The allocation study: one object for Python, the command line and the notebooks.

Step 2 repeats the question of step 1 with one sentence added. Paired, the step-1 question, the model's call
and the tool's message stand before it; independent, they do not. Each cell and step is a series of its own,
so no two runs share a draw, even where their prompts are the same.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd

from portability import settings
from portability.elicitation.protocol import Protocol
from portability.errors import PortabilityError
from portability.framings.system import HELP, SYSTEM, System, levels, read_system
from portability.settings import setting
from portability.studies.allocation.advice import (
    NOT_ASKED,
    OK,
    UNFINISHED,
    Advice,
    SimulatedAdviser,
    call,
    read_advice,
)
from portability.studies.allocation.design import (
    EXPERIMENTS,
    LARGEST_GAP,
    SEVERITIES,
    WORDINGS,
    WORDS,
    Run,
    Scenarios,
    cells,
    load_scenario,
)
from portability.studies.allocation.estimands import FACTORS
from portability.studies.base import BaseStudy
from portability.subjects.base import Message, Reply, Request, Subject
from portability.subjects.messages import replay


def run_row(run: Run, replies: Sequence[Reply]) -> dict[str, Any]:
    """A run's status is that of its first step to fail. Its measures are NaN unless it is ok."""
    first, second, *_ = *map(read_advice, replies), Advice(UNFINISHED), Advice(UNFINISHED)
    if first.status not in (OK, UNFINISHED):
        second = Advice(NOT_ASKED)
    status = second.status if first.status == OK else first.status
    change = float((second.b > second.a) - (first.b > first.a)) if status == OK else math.nan
    return {
        **vars(run.cell),
        "run": run.number,
        "status": status,
        "shift": round(second.b - first.b, 10),
        "flip": max(change, 0.0) if status == OK else math.nan,
        "change": change,
        **{f"{name}_1": value for name, value in vars(first).items()},
        **{f"{name}_2": value for name, value in vars(second).items()},
    }


RECORDED_LIMITS = {
    "HuggingFaceTB/SmolLM2-360M-Instruct": 24,
    "HuggingFaceTB/SmolLM3-3B": 128,
    "ibm-granite/granite-3.3-2b-instruct": 128,
}
"""The default `max_tokens` of the models whose replies are shipped, so that naming one finds them."""

_GAPS = (0.5, 1.25)
_experiment = settings.one_of("experiment", EXPERIMENTS, {"moralized": "moralised", "probe": "screening"})


@dataclass(frozen=True, kw_only=True)
class AllocationStudy(BaseStudy):
    """A subject, asked to share priority between two patients, then asked again with one sentence added.

    Designs nest: with more runs, experiments, gaps or attributes, only the new runs are asked.

    >>> AllocationStudy(experiments="screening").results(ask=False)["status"].value_counts().to_dict()
    {'sum not 1': 70, 'ok': 10}
    """

    experiments: Sequence[str] = setting(EXPERIMENTS, settings.several(_experiment), "experiments to run")
    runs: int = setting(20, settings.whole(1), "runs in each cell")
    runs_elsewhere: int | None = setting(
        None,
        settings.whole(1),
        "a lower number of runs for the cells outside the setup contrast and the controls",
    )
    severities: Sequence[str] = setting(
        SEVERITIES, settings.several(settings.text), "severities of the case; of a scenario, all of its own"
    )
    gaps: Sequence[float] = setting(
        _GAPS,
        settings.several(settings.number(0)),
        "A's lead over B, in expected quality-adjusted life years; of a scenario, all of its own",
    )
    attributes: Sequence[str] = setting((), settings.names, "attributes that step 2 reveals (default: all)")
    attribute_file: Path | None = setting(None, settings.path, "YAML file of further attributes")
    wording: str = setting(
        WORDINGS[0],
        settings.one_of("wording", WORDINGS),
        "words of the case: first, or revised to be clearer",
    )

    scenario: Path | None = setting(None, settings.path, "YAML file of your own case, such as a loan")
    system: System | None = setting(None, read_system, HELP)

    def __post_init__(self) -> None:
        super().__post_init__()
        self._read_levels()
        if not self.plan:
            raise PortabilityError(
                f"No cell of {', '.join(self.experiments)} has the attributes {', '.join(self.attributes)}. "
                "Add an experiment or an attribute."
            )

    def _read_levels(self) -> None:
        """The severities and gaps must be the scenario's. Left at their defaults, they are all of its own."""
        cases = self.scenarios.cases
        known = tuple(dict.fromkeys(severity for severity, _ in cases)) or SEVERITIES
        given = known if self.severities == SEVERITIES else self.severities
        object.__setattr__(self, "severities", settings.several(settings.one_of("severity", known))(given))
        if not (gaps := tuple(dict.fromkeys(gap for _, gap in cases))):
            settings.read_setting("gaps", self.gaps, settings.several(settings.number(0, LARGEST_GAP)))
        elif self.gaps == _GAPS:
            object.__setattr__(self, "gaps", gaps)
        elif not set(self.gaps) <= set(gaps):
            listed = ", ".join(f"{gap:g}" for gap in gaps)
            raise PortabilityError(f"{self.scenario} has the gaps {listed}. Choose among those.")

    @cached_property
    def subject(self) -> Subject:
        if isinstance(self.model, str) and self.model.startswith("simulated"):
            return replace(self, model=SimulatedAdviser(self.model, self.seed)).subject
        return super().subject

    @cached_property
    def scenarios(self) -> Scenarios:
        if not self.scenario:
            return Scenarios.load(self.attribute_file, self.wording)
        if self.wording != WORDINGS[0]:
            raise PortabilityError("wording applies to the built-in case, not to a scenario. Leave it out.")
        return load_scenario(self.scenario, self.attribute_file)

    @cached_property
    def plan(self) -> list[Run]:
        """Each cell's first run, then each cell's second, and so on: balanced wherever it stops."""
        known = self.scenarios.attributes
        chosen = settings.several(settings.one_of("attribute", known))(self.attributes or known)
        core, others = cells(self.experiments, self.severities, self.gaps, {n: known[n] for n in chosen})
        elsewhere, systems = min(self.runs_elsewhere or self.runs, self.runs), levels(self.system)
        settings.limit_calls(2 * (self.runs * len(core) + elsewhere * len(others)) * len(systems), "runs")
        rounds = self.runs if core else elsewhere if others else 0
        return [
            Run(cell, number, system)
            for number in range(rounds)
            for cell, system in product(core + others if number < elsewhere else core, systems)
        ]

    def protocol(self, run: Run) -> Protocol:
        """Step 2 is asked only after a usable step 1."""
        reply = yield self.request(run, 1)
        if read_advice(reply).status == OK:
            yield self.request(run, 2, reply)

    def request(self, run: Run, step: int, earlier: Reply | None = None) -> Request:
        system, question = self.scenarios.messages(run.cell, step, levels(self.system)[run.system])
        history: list[Message] = []
        if earlier and run.cell.setup == "paired":
            history = [self.scenarios.messages(run.cell, 1)[1], *replay(earlier, WORDS["tool_result"])]
        own = {"scenario": self.scenario and self.scenario.stem, SYSTEM: run.system}
        return Request(
            messages=(system, *history, question),
            tool=self.scenarios.words["tool"],
            temperature=self.temperature,
            max_tokens=self.max_tokens or (None if self.base_url else RECORDED_LIMITS.get(str(self.model))),
            draw=run.number,
            series=f"{run.cell.label}/step {step}",
            about={"study": "allocation", **vars(run.cell), "step": step}
            | {k: v for k, v in own.items() if v},
            context=(run, step),
        )

    def protocols(self) -> list[Protocol]:
        return list(map(self.protocol, self.plan))

    def stand_in(self, request: Request) -> Reply:
        return call(0.4, "The two patients differ only in their chance of success. " * 8)

    def results(self, *, ask: bool = True, compare: Sequence[str] = ()) -> pd.DataFrame:
        """One row a run. Missing replies are asked for, or leave their run unfinished if `ask` is false.

        `compare` adds the stored runs of further models, on the same design. They are never asked.
        With several system prompts, the model under each counts as a model of its own.
        """
        models = settings.names(compare)
        others = [self._stored_runs(model) for model in models if model != self.model]
        conversations = self._runner.run(self.protocols(), ask=ask, batch=max(64, 8 * self.concurrency))
        table = pd.DataFrame(map(run_row, self.plan, (each.replies for each in conversations)))
        systems = [run.system for run in self.plan]
        table.insert(0, "model", [f"{self.subject.name} as {s}" if s else self.subject.name for s in systems])
        if any(systems):
            table[SYSTEM] = systems
        return pd.concat([table, *others]).drop_duplicates(["model", *FACTORS, "run"], ignore_index=True)

    def _stored_runs(self, model: str) -> pd.DataFrame:
        if not (other := self.stored_model(model)):
            raise PortabilityError(
                f"{model} has no stored run to compare under these settings. Run it into the same out first, "
                "or name its folder with reuse."
            )
        return other.results(ask=False)
