"""What some folders hold, read back from the replies alone, with no design given.

A record names its cell. It counts only if its messages are those that the cell is asked with today, so a
remedy, a probe, a later turn or a task that has since been edited is left out, and counted.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from enum import Enum, auto
from functools import cache
from os.path import commonprefix
from pathlib import Path
from typing import Any

import pandas as pd

from portability import files
from portability.elicitation.decisions import Answered
from portability.elicitation.questions import Question
from portability.elicitation.store import Store, identity_in
from portability.errors import PortabilityError
from portability.framings.catalog import load_wording
from portability.framings.prompt import REASONING
from portability.framings.system import SYSTEM
from portability.framings.wording import Framing, Wording
from portability.games import BUILT_IN
from portability.studies.allocation.design import WORDS, Cell, Run
from portability.studies.allocation.study import run_row
from portability.studies.games import Study
from portability.subjects.base import Reply

TASKS = "tasks.json"
"""Lists the task files that were asked into a folder, since a reply names its task and not the file."""

Record = dict[str, Any]
Records = list[tuple[Record, Reply]]


class Omission(Enum):
    NO_TASK, OTHER_PROMPT, THINKING_OFF = auto(), auto(), auto()


Omitted = Mapping[tuple[str, str, Omission], int]
"""The number of replies left out, by model, game and reason."""


@dataclass
class Source:
    """The replies of one model under one set of settings: to one game and prompting, or in allocation."""

    model: str
    settings: dict[str, Any]
    wording: Wording | None = None
    prompting: str = ""
    answered: Sequence[Answered] = ()
    runs: pd.DataFrame = field(default_factory=pd.DataFrame)


def sources(study: Study) -> Iterator[Source]:
    """The same of a study that has been asked, with its history and second askings."""
    for (_, prompting), sample in study.samples.items():
        identity = study.subject.identity(sample.answered[0][0].request(study.temperature, study.max_tokens))
        own = {**identity, "temperature": study.temperature, SYSTEM: study.system}
        settings = {name: value for name, value in own.items() if name != "model" and value is not None}
        yield Source(study.subject.name, settings, sample.wording, prompting, sample.answered)


def note_tasks(folder: Path, games: Sequence[str]) -> None:
    if tasks := [game for game in games if Path(game).is_absolute()]:
        files.write_json(folder / TASKS, list(dict.fromkeys([*_tasks(folder), *tasks])))


def _tasks(folder: Path) -> list[str]:
    path = folder / TASKS
    return json.loads(path.read_text(encoding="utf-8")) if path.is_file() else []


def read_folders(folders: Sequence[Path], games: Sequence[str]) -> tuple[list[Source], Omitted]:
    """With `games`, only those are read."""
    noted = [task for folder in folders for task in _tasks(folder) if Path(task).is_file()]
    tasks = {Path(game).stem: game for game in (*noted, *games)}
    found: list[Source] = []
    omitted = Counter[tuple[str, str, Omission]]()
    games_at_hand = cache(lambda name, bank: _Game(load_wording(name, bank)))
    for (model, game, bank, prompting, written), records in _groups(folders).items():
        settings = json.loads(written)
        thought = settings.pop("think", settings["endpoint"] != "embedded")
        if games and game not in [Path(each).stem for each in games]:
            continue
        if not game:
            found.append(Source(model, settings, runs=_runs(records)))
        elif game not in (*tasks, *BUILT_IN):
            omitted[model, game, Omission.NO_TASK] += len(records)
        elif prompting == REASONING and not thought:
            omitted[model, game, Omission.THINKING_OFF] += len(records)
        else:
            own = games_at_hand(tasks.get(game, game), bank)
            for system, answered in (by_system := own.answered(records)).items():
                more = {SYSTEM: system} if system else {}
                found.append(Source(model, settings | more, own.wording, prompting, answered))
            omitted[model, game, Omission.OTHER_PROMPT] += len(records) - sum(map(len, by_system.values()))
    return found, +omitted


def _group(record: Record) -> tuple[str, ...]:
    """Its model, game, bank, prompting and settings."""
    about, settings = record["about"], identity_in(record) | {"temperature": record["temperature"]}
    model = settings.pop("model") + (f" as {about[SYSTEM]}" if SYSTEM in about else "")
    if "schema" in record:
        settings["json_schema"] = True
    if "study" in about and (system := record["messages"][0]["content"]) != WORDS["system"]:
        settings[SYSTEM] = system
    bank = "varied" if "lead_ins" in record else "template"
    return (
        model,
        about.get("game", ""),
        bank,
        about.get("prompting", ""),
        json.dumps(settings, sort_keys=True),
    )


def _groups(folders: Sequence[Path]) -> dict[tuple[str, ...], Records]:
    """Folders that add to each other are joined. Where they answer one request differently, as a model does
    that was run twice, the folder is a setting.
    """
    found: dict[tuple, dict[Path, dict[str, tuple[Record, Reply]]]] = defaultdict(lambda: defaultdict(dict))
    for folder in folders:
        if not (records := list(Store(folder / "replies").records())):
            raise PortabilityError(f"{folder} holds no replies. Name the --out folder of an earlier run.")
        for record, reply in records:
            if {"game", "study"} & set(record["about"]):
                found[_group(record)][folder].setdefault(record["key"], (record, reply))
    groups = {}
    for (*case, written), by_folder in found.items():
        joined = {key: pair for own in by_folder.values() for key, pair in own.items()}
        if all(joined[key][1] == reply for own in by_folder.values() for key, (_, reply) in own.items()):
            groups[*case, written] = list(joined.values())
            continue
        for folder, own in by_folder.items():
            groups[*case, json.dumps(json.loads(written) | {"folder": str(folder)})] = list(own.values())
    return groups


class _Game:
    """Turns records back into questions. A point is known by its content, as an edit renumbers a task's."""

    def __init__(self, wording: Wording) -> None:
        self.wording, self._framings = wording, {each.name: each for each in wording.every_framing}
        self._numbers: dict[str, int] = {}
        self._taken: set[int] = set()

    def _number(self, about: Record) -> int:
        if (content := json.dumps(about["x"], sort_keys=True)) not in self._numbers:
            self._numbers[content] = -len(self._taken) if about["point"] in self._taken else about["point"]
            self._taken.add(self._numbers[content])
        return self._numbers[content]

    def answered(self, records: Records) -> dict[str, list[Answered]]:
        """By the study's system prompt, unless that is a factor of the framings."""
        by_system = defaultdict(list)
        for record, reply in records:
            about, messages = record["about"], record["messages"]
            name, x, persona = about["framing"], about["x"], ""
            if name not in self._framings:
                name, _, persona = name.rpartition("/")
            if name not in self._framings or x.keys() != self.wording.game.domain.keys():
                continue
            prompt = self.wording.render(framing := self._framings[name], x)
            system = messages[0]["content"] if messages[0]["role"] == "system" else ""
            if persona:
                framing = Framing(about["framing"], {**framing.levels, SYSTEM: persona})
            cell = self.wording, framing, self._number(about), x, replace(prompt, system=system)
            question = Question(*cell, about["prompting"], record["draw"], json_schema="schema" in record)
            if system.endswith(prompt.system) and list(question.request().messages) == messages:
                exact = not record.get("reason_first") and (reply.mass is not None or "logprobs" in record)
                added = "" if persona else system.removesuffix(prompt.system).rstrip()
                by_system[added].append((question, reply, exact))
        return by_system


def _runs(records: Records) -> pd.DataFrame:
    """As `AllocationStudy.results`, with the `scenario` and the words of step 1 as `case`."""
    steps: dict[int, dict[Run, list[tuple[str, Reply]]]] = {1: defaultdict(list), 2: defaultdict(list)}
    scenarios = {}
    for record, reply in records:
        about, asked = record["about"], record["messages"][-1]["content"]
        run = Run(Cell(**{spec.name: about[spec.name] for spec in fields(Cell)}), record["draw"])
        steps[about["step"]][run].append((asked, reply))
        scenarios[asked] = about.get("scenario", "")
    rows = []
    for run, case, first in ((run, *each) for run, firsts in steps[1].items() for each in firsts):
        seconds = [reply for words, reply in steps[2][run] if _adds_to(words, case)]
        rows.append(run_row(run, [first, *seconds[-1:]]) | {"case": case, "scenario": scenarios[case]})
    return pd.DataFrame(rows)


def _adds_to(longer: str, text: str) -> bool:
    """Whether `longer` is `text`, with or without one passage put in."""
    return longer.endswith(text[len(commonprefix([longer, text])) :])
