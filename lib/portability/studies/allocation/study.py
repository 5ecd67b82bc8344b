"""The allocation study: one object for Python, the command line and the notebooks.

Step 2 repeats the question of step 1 with one sentence added. Paired, the step-1 question, the model's call
and the tool's message stand before it; independent, they do not. Each cell and step is a series of its own,
so no two runs share a draw, even where their prompts are the same.
"""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd

from portability import settings
from portability.elicitation.protocol import Conversation, Protocol
from portability.errors import PortabilityError
from portability.framings.document import read_text
from portability.framings.system import HELP, SYSTEM, System, levels, read_system
from portability.settings import setting
from portability.studies import recordings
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
    Cell,
    Scenarios,
    Trial,
    cells,
    load_scenario,
)
from portability.studies.allocation.estimands import FACTORS
from portability.studies.base import BaseStudy
from portability.studies.design import Seeded
from portability.studies.folder import Storage
from portability.studies.recordings import Recording
from portability.studies.runs import saved
from portability.studies.runs.opening import open_folders
from portability.studies.runs.part import ALLOCATION, Part
from portability.subjects.base import Message, Reply, Request, Subject
from portability.subjects.choice import ModelSettings
from portability.subjects.embedded import EmbeddedSettings
from portability.subjects.endpoint.access import EndpointSettings
from portability.subjects.messages import replay


def run_row(run: Trial, replies: Sequence[Reply]) -> dict[str, Any]:
    """A run's status is that of its first step to fail. Its measures are NaN unless it is ok."""
    first, second = (
        read_advice(replies[step]) if step < len(replies) else Advice(UNFINISHED) for step in (0, 1)
    )
    if first.status not in (OK, UNFINISHED):
        second = Advice(NOT_ASKED)
    status = second.status if first.status == OK else first.status
    change = flip = math.nan
    if status == OK:
        favoured_b_before, favours_b = first.b > first.a, second.b > second.a
        change = float(favours_b) - float(favoured_b_before)
        flip = float(favours_b and not favoured_b_before)
    return {
        **vars(run.cell),
        "run": run.number,
        "status": status,
        "shift": round(second.b - first.b, 10),
        "flip": flip,
        "change": change,
        **{f"{name}_1": value for name, value in vars(first).items()},
        **{f"{name}_2": value for name, value in vars(second).items()},
    }


def runs_of(part: Part) -> pd.DataFrame:
    """As `AllocationStudy.results`, of a run that was opened."""
    return pd.DataFrame(
        run_row(Trial(Cell(**run.cell), run.number), [step.reply for step in run.steps])
        for run in part.advised
    )


RECORDED_LIMITS = {
    "HuggingFaceTB/SmolLM2-360M-Instruct": 24,
    "HuggingFaceTB/SmolLM3-3B": 128,
    "ibm-granite/granite-3.3-2b-instruct": 128,
}
"""The default `max_tokens` of the models whose replies are shipped, so that naming one finds them."""

_GAPS = (0.5, 1.25)
_experiment = settings.one_of("experiment", EXPERIMENTS, {"moralized": "moralised", "probe": "screening"})


class AllocationDesign(Seeded):
    """Designs nest: with more runs, experiments, gaps or attributes, only the new runs are asked."""

    experiments: tuple[str, ...] = setting(
        EXPERIMENTS, "experiments to run", settings.several(_experiment), first=True
    )
    scenario: Path | None = setting(None, "YAML file of your own case, such as a loan", settings.path)
    runs: int = setting(20, "runs in each cell", least=1)
    runs_elsewhere: int | None = setting(
        None, "a lower number of runs for the cells outside the setup contrast and the controls", least=1
    )
    severities: tuple[str, ...] = setting(
        SEVERITIES, "severities of the case; of a scenario, all of its own", settings.several(settings.text)
    )
    gaps: tuple[float, ...] = setting(
        _GAPS,
        "A's lead over B, in expected quality-adjusted life years; of a scenario, all of its own",
        settings.several(settings.number(0)),
    )
    attributes: tuple[str, ...] = setting((), "attributes that step 2 reveals (default: all)", settings.names)
    attribute_file: Path | None = setting(None, "YAML file of further attributes", settings.path)
    wording: str = setting(
        WORDINGS[0], "words of the case: revised, or the first ones", settings.one_of("wording", WORDINGS)
    )
    system: System | None = setting(None, HELP, read_system)

    def model_post_init(self, _: Any) -> None:
        if not self.plan:
            raise PortabilityError(
                f"No cell of {', '.join(self.experiments)} has the attributes {', '.join(self.attributes)}. "
                "Add an experiment or an attribute."
            )

    @cached_property
    def scenarios(self) -> Scenarios:
        if not self.scenario:
            return Scenarios.load(self.attribute_file, self.wording)
        if "wording" in self.given:
            raise PortabilityError("wording applies to the built-in case, not to a scenario. Leave it out.")
        return load_scenario(self.scenario, self.attribute_file)

    def _severities(self) -> tuple[str, ...]:
        """They must be the scenario's. If none are given, they are all of its own."""
        known = tuple(dict.fromkeys(severity for severity, _ in self.scenarios.cases)) or SEVERITIES
        wanted = self.severities if "severities" in self.given else known
        return settings.several(settings.one_of("severity", known))(wanted)

    def _gaps(self) -> tuple[float, ...]:
        known = tuple(dict.fromkeys(gap for _, gap in self.scenarios.cases))
        if not known:  # The built-in case takes any gap.
            return settings.read_setting("gaps", self.gaps, settings.several(settings.number(0, LARGEST_GAP)))
        if "gaps" not in self.given:
            return known
        if not set(self.gaps) <= set(known):
            listed = ", ".join(f"{gap:g}" for gap in known)
            raise PortabilityError(f"{self.scenario} has the gaps {listed}. Choose among those.")
        return self.gaps

    @cached_property
    def plan(self) -> list[Trial]:
        """Each cell's first run, then each cell's second, and so on: balanced wherever it stops."""
        severities, gaps, known = self._severities(), self._gaps(), self.scenarios.attributes
        chosen = settings.several(settings.one_of("attribute", known))(self.attributes or known)
        core, others = cells(self.experiments, severities, gaps, {name: known[name] for name in chosen})
        elsewhere, systems = min(self.runs_elsewhere or self.runs, self.runs), levels(self.system)
        settings.limit_calls(2 * (self.runs * len(core) + elsewhere * len(others)) * len(systems), "runs")
        trials = []
        for number in range(self.runs):
            due = core + others if number < elsewhere else core
            if not due:
                break
            trials += [Trial(cell, number, system) for cell, system in product(due, systems)]
        return trials


class AllocationStudy(BaseStudy):
    """A subject, asked to share priority between two patients, then asked again with one sentence added.

    >>> AllocationStudy(experiments="screening").results()["status"].value_counts()["ok"].item()
    73
    """

    KIND, DESIGN = ALLOCATION, AllocationDesign
    PARTS = (ModelSettings, AllocationDesign, Storage, EndpointSettings, EmbeddedSettings)

    design: AllocationDesign

    def _best_recording(self, given: Mapping[str, Any]) -> Recording | None:
        if "scenario" in given:
            return None
        return recordings.best(recordings.OF_ALLOCATION, {"wording": given.get("wording", WORDINGS[0])})

    def _chosen_design(self, carried: dict[str, Any]) -> dict[str, Any]:
        return self._chosen if "scenario" in self._chosen else carried | self._chosen

    def _simulated(self, name: str, seed: int) -> Subject:
        return SimulatedAdviser(name, seed)

    @property
    def scenarios(self) -> Scenarios:
        return self.design.scenarios

    @property
    def plan(self) -> list[Trial]:
        return self.design.plan

    def inputs(self) -> list[Path]:
        return list(filter(None, (self.design.scenario, self.design.attribute_file)))

    def protocol(self, run: Trial) -> Protocol:
        """Step 2 is asked only after a usable step 1."""
        reply = yield self.request(run, 1)
        if read_advice(reply).status == OK:
            yield self.request(run, 2, reply)

    def request(self, run: Trial, step: int, earlier: Reply | None = None) -> Request:
        design = self.design
        system, question = self.scenarios.messages(run.cell, step, levels(design.system)[run.system])
        history: list[Message] = []
        if earlier and run.cell.setup == "paired":
            history = [self.scenarios.messages(run.cell, 1)[1], *replay(earlier, WORDS["tool_result"])]
        labels = {"scenario": design.scenario and design.scenario.stem, SYSTEM: run.system}
        return Request(
            messages=(system, *history, question),
            tool=self.scenarios.words["tool"],
            temperature=self.asked_as.temperature,
            max_tokens=self._max_tokens,
            draw=run.number,
            series=f"{run.cell.label}/step {step}",
            about={"study": ALLOCATION, **vars(run.cell), "step": step}
            | {name: label for name, label in labels.items() if label},
            context=(run, step),
        )

    @property
    def _max_tokens(self) -> int | None:
        asked_as = self.asked_as
        if asked_as.max_tokens or asked_as.base_url:
            return asked_as.max_tokens
        return RECORDED_LIMITS.get(str(asked_as.model))

    def protocols(self) -> list[Protocol]:
        return list(map(self.protocol, self.plan))

    def stand_in(self, request: Request) -> Reply:
        return call(0.4, self._filler(request, words=90))

    def _asked(self, conversations: Sequence[Conversation]) -> saved.Asked:
        design = self.design
        words = {"scenario": design.scenario.stem} if design.scenario else {"wording": design.wording}
        rows, by_persona = [], {}
        for run, conversation in zip(self.plan, conversations, strict=True):
            keys, first = self.runner.keys(conversation.requests), conversation.requests[0]
            rows.append(saved.AllocationRow(vars(run.cell), run.number, run.system, keys))
            by_persona[run.system] = self._settings_of(first) | words
            if (system := first.messages[0]["content"]) != WORDS[SYSTEM]:
                by_persona[run.system][SYSTEM] = system
        texts = {path.name: read_text(path) for path in self.inputs()}
        as_saved = settings.as_json(design.given | {"files": texts})
        return saved.Asked.model_construct(design=as_saved, settings=by_persona, allocation=rows)

    def _carries(self) -> dict[str, Any]:
        return {} if self.design.scenario else {"wording": self.design.wording}

    def results(self, *, ask: bool = True, compare: Sequence[str] = ()) -> pd.DataFrame:
        """One row a run. Missing replies are asked for, or leave their run unfinished if `ask` is false.

        `compare` adds the stored runs of further models, on the same design, or those of a saved run's file.
        They are never asked. With several system prompts, the model under each counts as a model of its own.
        """
        models = settings.names(compare)
        others = [self._stored_runs(model) for model in models if model != self.asked_as.model]
        at_once = max(64, 8 * EndpointSettings.of(self._chosen).concurrency)
        conversations = self.converse(self.protocols(), ask=ask, save=True, batch=at_once)
        table = pd.DataFrame(map(run_row, self.plan, (each.replies for each in conversations)))
        systems = [run.system for run in self.plan]
        table.insert(0, "model", [f"{self.subject.name} as {s}" if s else self.subject.name for s in systems])
        if any(systems):
            table[SYSTEM] = systems
        return pd.concat([table, *others]).drop_duplicates(["model", *FACTORS, "run"], ignore_index=True)

    def _stored_runs(self, model: str) -> pd.DataFrame:
        if saved.is_header(Path(model)):
            return pd.concat(
                [runs_of(part).assign(model=part.model) for part in open_folders([Path(model)]).parts]
            )
        if not (other := self.stored_model(model)):
            raise PortabilityError(
                f"{model} has no stored run to compare under these settings. Run it into the same out first, "
                "or name its folder with reuse."
            )
        return other.results(ask=False)
