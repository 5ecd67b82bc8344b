"""The study of portability in games: one object for Python, the command line and the notebooks."""

import math
from collections import defaultdict
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import zip_longest
from pathlib import Path
from typing import Any

import pandas as pd

from portability import settings
from portability.elicitation.decisions import Answered, decision_table, read_reply
from portability.elicitation.forecast import Forecast
from portability.elicitation.protocol import Conversation, Protocol, follow
from portability.elicitation.questions import Question, cells
from portability.errors import PortabilityError
from portability.estimation import limits
from portability.estimation.analysis import Analysis
from portability.estimation.inference import LEVEL
from portability.framings.catalog import task_files
from portability.framings.prompt import Prompt
from portability.framings.wording import Wording
from portability.games import BUILT_IN
from portability.studies import recordings, stages
from portability.studies.base import BaseStudy
from portability.studies.design import Case, Design
from portability.studies.folder import Storage
from portability.studies.recordings import Recording
from portability.studies.runs import saved
from portability.studies.runs.part import Part
from portability.studies.runs.run import Run
from portability.studies.sample import Sample
from portability.subjects.base import Reply, Request, legible
from portability.subjects.choice import ModelSettings
from portability.subjects.costs import dollars
from portability.subjects.embedded import EmbeddedModel, EmbeddedSettings
from portability.subjects.endpoint.access import EndpointSettings
from portability.subjects.messages import giving

Asking = Callable[[Question], Protocol]

_WAYS_TO_ASK = ("history", "ask_again", "json_schema", "strict_reading")


class Study(BaseStudy):
    """A design, asked of a subject. It takes their settings as keywords, or a `Design` as it stands.

    >>> study = Study(games="lottery", framings=4, points=6)
    >>> study
    Study(games=('lottery',), framings=4, points=6)
    >>> study.estimate()[["model", "verdict"]]  # With no model named, from the recorded replies.
                                     model       verdict
    0  ibm-granite/granite-3.3-8b-instruct  Not portable
    """

    KIND, DESIGN = "games", Design
    PARTS = (ModelSettings, Design, Storage, EndpointSettings, EmbeddedSettings)

    design: Design

    def __init__(self, *parts: Any, **keywords: Any) -> None:
        super().__init__(*parts, **keywords)
        for name in ("ask_again", "json_schema"):
            if self.given.get(name) and isinstance(self.subject, EmbeddedModel):
                raise PortabilityError(
                    f"{name} applies to a model at an endpoint. The embedded model's answers are scored, "
                    "so none is unreadable. Leave it out, or change model."
                )

    def _best_recording(self, given: Mapping[str, Any]) -> Recording | None:
        design = Design.of(given)
        wanted = {"bank": design.bank, "prompting": design.prompting}
        whole = recordings.best(recordings.OF_GAMES, wanted | {"games": design.games})
        return whole if whole or "games" in given else recordings.best(recordings.OF_GAMES, wanted)

    def _as_recorded(self, recording: Recording) -> dict[str, Any]:
        recorded, usual = recording.settings, Design().games
        games = tuple(game for game in usual if game in recorded["games"])
        return recorded | {"games": games, "prompting": Design().prompting}

    @property
    def wordings(self) -> dict[str, Wording]:
        """Each game's wording, by the game's name."""
        return self.design.wordings

    def _tasks(self) -> Mapping[str, Wording]:
        return self.wordings

    def inputs(self) -> list[Path]:
        paths = [Path(game) for game in self.design.games if isinstance(game, str) and game not in BUILT_IN]
        return [*super().inputs(), *(file for path in paths for file in task_files(path))]

    # What is asked

    def questions(self) -> list[Question]:
        """Every draw in every cell, in an order that is balanced wherever it stops.

        With `until_decided`, they reach as far as the first stage whose replies are not all stored.
        """
        if not self.design.until_decided:
            return self._questions(self.first_draws)
        self._stages.advance(partial(self._stage, ask=False))
        return self._questions(self._stages.draws)

    @property
    def first_draws(self) -> dict[Case, int]:
        """The draws a cell that each game gets, if it is sampled."""
        design = self.design
        if design.until_decided and design.given.get("draws", 1) == 1:
            return dict.fromkeys(design.cases, stages.FIRST_DRAWS)
        return {(game, prompting): design.size(game).draws for game, prompting in design.cases}

    def _questions(self, draws: Mapping[Case, int]) -> list[Question]:
        design = self.design
        asked = sum(design.size(game).framings * design.size(game).points for game, _ in design.cases)
        settings.limit_calls(asked * (1 + design.history), "points or framings")
        planned = [design.cells(game, design.framings_of(game)) for game in self.wordings]
        in_turn = (cell for one_of_each in zip_longest(*planned) for cell in one_of_each if cell)
        return self.with_draws(in_turn, draws=draws)

    def with_draws(
        self,
        asked: Iterable[Question],
        protocol: Asking | None = None,
        draws: Mapping[Case, int] | None = None,
    ) -> list[Question]:
        """The cells under each prompting, and then the further draws of those that are sampled.

        `draws` limits them to some cases, and gives the draws of each. By default all have the study's.
        """
        counts = {
            (game, prompting): 1 if self.is_exact(prompting, protocol, game) else count
            for (game, prompting), count in (draws or self.first_draws).items()
        }
        every = (replace(cell, prompting=prompting) for cell in asked for prompting in self.design.prompting)
        first = [question for question in every if question.case in counts]
        settings.limit_calls(sum(counts[question.case] for question in first), "draws, points or framings")
        further = [
            replace(question, draw=draw)
            for draw in range(1, max(counts.values()))
            for question in first
            if draw < counts[question.case]
        ]
        return first + further

    def is_exact(self, prompting: str, protocol: Asking | None = None, game: str | None = None) -> bool:
        """Whether nothing in a conversation is sampled, so that one draw is enough."""
        game = game or next(iter(self.wordings))
        wording, how = self.wordings[game], self.design.reading(game)
        # An endpoint may score some labels and not others. Then every cell of the game gets its draws.
        first = cells(
            wording, self.design.framings_of(game), wording.game.points(1), prompting=prompting, **how
        )
        trials = follow(map(protocol or self.protocol, first), lambda asked: list(map(self.stand_in, asked)))
        return all(self.subject.is_exact(request) for trial in trials for request in trial.requests)

    def require_estimable(self) -> None:
        """Refuse, before any call is paid for, a design that the estimator would refuse."""
        for (game, prompting), draws in self.first_draws.items():
            size = self.design.size(game)
            try:
                limits.check_design(
                    framings=size.framings * (1 + self.design.history),
                    points=size.points,
                    coefficients=len(self.wordings[game].game.feature_labels),
                    draws=1 if self.is_exact(prompting, game=game) else draws,
                )
            except PortabilityError as error:
                raise PortabilityError(
                    f"{game} could not be estimated, so nothing is asked. {error}"
                ) from None

    # How it is asked

    def request(self, question: Question) -> Request:
        temperature = question.wording.temperature
        if temperature is None or "temperature" in self.asked_as.given:
            temperature = self.asked_as.temperature
        return question.request(temperature, self.asked_as.max_tokens)

    def protocol(self, question: Question) -> Generator[Request, Reply, tuple[Request, Reply]]:
        """Ask one question, and return the exchange that counts. Override it to ask in another way."""
        reply = yield (request := self.request(question))
        # A refusal has been read. To press the model after one would change what is measured.
        is_read = not self.design.ask_again or reply.probabilities is not None
        if not is_read and read_reply(reply, question).status not in ("ok", "refused"):
            said = replace(reply, text=legible(reply.text).strip())
            reply = yield (request := self.request(replace(question.after(request, said), asked_again=True)))
        return request, reply

    def free_text(self, question: Question, instruction: str) -> Request:
        """The problem, followed by an instruction that asks for words and no decision. Thinking is off."""
        prompt = question.prompt
        text = "\n\n".join(filter(None, (prompt.opening, prompt.numbers, prompt.question, instruction)))
        return replace(
            self.request(question),
            messages=question.messages(text),
            options=None,
            schema=None,
            own_fields={},
            context=replace(question, prompt=replace(prompt, field="", own_fields={})),
            reason_first=False,
            think=False,
        )

    def protocols(self) -> list[Protocol]:
        return self._protocols_of(self.questions())

    def _protocols_of(self, questions: list[Question]) -> list[Protocol]:
        if not self.design.history:
            return list(map(self.protocol, questions))
        alone = [self.protocol(question.in_first_place()) for question in questions]
        return alone + list(map(self._after_own_answer, questions, _predecessors(questions)))

    def _after_own_answer(self, question: Question, earlier: Question) -> Protocol:
        request, reply = yield from self.protocol(earlier)
        yield from self.protocol(question.in_second_place().after(request, reply))

    def requests(self) -> list[Request]:
        """What is first sent to the subject for each of `questions`."""
        return [next(self.protocol(question)) for question in self.questions()]

    @cached_property
    def _stages(self) -> stages.Stages:
        return stages.Stages(self.first_draws, self.design.margins)

    def _stage(self, draws: Mapping[Case, int], *, ask: bool) -> dict[Case, Sample]:
        """The samples, at these draws, of the cases whose replies are all there."""
        conversations = self.converse(self._protocols_of(self._questions(draws)), ask=ask, save=True)
        run = self._run(conversations)
        whole = [(part.game, part.prompting) for part in run.parts if part.answered and not part.missing]
        return {case: run.samples[case] for case in whole}

    @cached_property
    def conversations(self) -> list[Conversation]:
        if self.design.until_decided:
            self._stages.advance(partial(self._stage, ask=True))
        return self.converse(self.protocols(), save=True)

    # Forecasts

    def stand_in(self, request: Request) -> Reply:
        if prompt := _unmarked(request):
            return giving(prompt, prompt.first_answer)
        return super().stand_in(request)

    def dry_run(self) -> Forecast:
        expected = super().dry_run()
        said = [f"{game}: {' '.join(scope)}" for game in self.wordings if (scope := self.design.scope(game))]
        if self.design.until_decided:
            said.append(
                f"These are the calls of the next stage. A game that stays undecided gets up to "
                f"{stages.MOST_DRAWS} draws a cell: --max-calls and --max-cost cap that."
            )
        return replace(expected, notice="\n".join([*said, expected.notice]).strip())

    def forecast(self, protocols: Callable[[], Iterable[Protocol]], *, afresh: bool = False) -> Forecast:
        """The second askings that stored replies call for count as calls. The notice bounds the others."""
        sure = super().forecast(protocols, afresh=afresh)
        if not self.design.ask_again:
            return sure

        def unreadable(request: Request) -> Reply:
            is_read = (request.options is None and not _unmarked(request)) or self.subject.is_exact(request)
            return self.stand_in(request) if is_read else Reply(text="(not answered yet)")

        most = self._rehearse(protocols(), unreadable, afresh)
        if not (more := most.missing - sure.missing):
            return sure
        cost = "" if most.cost is None else f", for {dollars(most.cost)} in all"
        bound = f"Each reply that cannot be read adds a call: at most {more:,} more{cost}."
        return replace(sure, notice=f"{bound}\n{sure.notice}".strip())

    # The run

    def run(self, *, ask: bool = True) -> Run:
        """Missing replies are asked for, and the run is saved. If `ask` is false, they are left out."""
        return self._whole_run if ask else self._run(self.converse(self.protocols(), ask=False))

    @cached_property
    def _whole_run(self) -> Run:
        return self._run(self.conversations)

    def answered(self, conversation: Conversation) -> Answered:
        """The decision of a finished conversation is its last reply."""
        exact = all(map(self.subject.is_exact, conversation.requests))
        return Answered(conversation.requests[-1].context, conversation.replies[-1], exact)

    def _run(self, conversations: Sequence[Conversation]) -> Run:
        in_order = [self.answered(each) for each in conversations if each.finished]
        by_case = defaultdict(list)
        for each in in_order:
            by_case[each.question.case].append(each)
        parts = []
        for (game, prompting), planned in _by_case(conversations, self.design.cases).items():
            own = by_case[game, prompting]
            shaping, missing = self._part_settings(planned[0]), len(planned) - len(own)
            part = Part(self.subject.name, shaping, self.wordings[game], prompting, own, missing=missing)
            parts.append(replace(part, options=self._options))
        return Run(self.subject.name, parts, self.design, in_order)

    @property
    def _options(self) -> dict[str, Any]:
        confidence = stages.CONFIDENCE if self.design.until_decided else LEVEL
        return {"seed": self.design.seed, "confidence": confidence, "reference": self.design.reference}

    def _part_settings(self, conversation: Conversation) -> dict[str, Any]:
        design, first = self.design, conversation.requests[0]
        shaping = self._settings_of(first)
        shaping |= {
            name: getattr(design, name) for name in ("system", *_WAYS_TO_ASK) if getattr(design, name)
        }
        if not first.context.wording.source:
            shaping["bank"] = design.bank
        if type(self).protocol is not Study.protocol:
            shaping["protocol"] = type(self).__name__
        return shaping

    def _asked(self, conversations: Sequence[Conversation]) -> saved.Asked:
        design = self.design
        is_one_turn = not (design.history or design.ask_again) and type(self).protocol is Study.protocol
        points: dict[str, dict[int, Any]] = defaultdict(dict)
        rows = []
        for each in conversations:
            question: Question = each.requests[-1].context
            points[question.case[0]][question.point] = dict(question.x)
            row = saved.GameRow(
                *question.case,
                framing=question.framing.name,
                point=question.point,
                draw=question.draw,
                asked_again=question.asked_again,
                exact=all(map(self.subject.is_exact, each.requests)),
                is_whole=each.finished or is_one_turn,
                keys=self.runner.keys(each.requests),
            )
            rows.append(row)
        games = [wording.source or game for game, wording in self.wordings.items()]
        return saved.Asked.model_construct(
            design=settings.as_json(design.given | {"games": games, "bank": design.bank}),
            settings={
                " ".join(case): self._part_settings(own[0])
                for case, own in _by_case(conversations, design.cases).items()
            },
            options=self._options,
            points=points,
            games=rows,
        )

    def _carries(self) -> dict[str, Any]:
        repeats = {game: self.design.repeats.get(game, 0) for game in self.wordings}
        has_bank = any(game in BUILT_IN for game in self.wordings) and self.design.bank != "sums"
        return {"repeats": repeats} | ({"bank": self.design.bank} if has_bank else {})

    # Results, for short

    def tabulate(self, conversations: Iterable[Conversation]) -> pd.DataFrame:
        """The table of decisions of any conversations."""
        return decision_table(
            self.subject.name, [self.answered(each) for each in conversations if each.finished]
        )

    def decisions(self, *, ask: bool = True) -> pd.DataFrame:
        """The tidy table of decisions."""
        return self.run(ask=ask).decisions()

    def analysis(
        self, game: str | None = None, prompting: str | None = None, *, ask: bool = True, **options: Any
    ) -> Analysis:
        """The analysis of one game under one prompting. `options` go to `Analysis`."""
        by_path = dict(zip(self.design.games, self.wordings, strict=True))
        return self.run(ask=ask).analysis(game and by_path.get(str(game), game), prompting, **options)

    def estimate(self, *, ask: bool = True, **options: Any) -> pd.DataFrame:
        """A row of results for each game and prompting, with the price of the calls that would settle it."""
        run = self.run(ask=ask)
        rows = run.estimate(**options)
        prices = [
            self.cost_per_call(part.answered) if math.isfinite(more) else math.nan
            for part, more in zip(run.parts, rows["more_calls"], strict=True)
        ]
        return rows.assign(cost_per_call=prices, until_decided=self.design.until_decided)

    def cost_per_call(self, answered: Sequence[Answered]) -> float:
        whole = self.forecast(lambda: (self.protocol(each.question) for each in answered), afresh=True)
        return math.nan if whole.cost is None else whole.cost / len(answered)


def _by_case(conversations: Iterable[Conversation], cases: Sequence[Case]) -> dict[Case, list[Conversation]]:
    grouped = defaultdict(list)
    for conversation in conversations:
        grouped[conversation.requests[0].context.case].append(conversation)
    return {case: grouped[case] for case in cases if case in grouped}


def _predecessors(questions: Sequence[Question]) -> list[Question]:
    """For each question, the same one at the point before its own. The first point takes the second."""
    places = defaultdict(list)
    for place, question in enumerate(questions):
        places[question.case, question.framing, question.draw].append(place)
    earlier = {}
    for ((game, _), _, _), series in places.items():
        if len(series) < 2:
            raise PortabilityError(f"history needs an answer at another payoff point, and {game} has one.")
        earlier[series[0]] = series[1]
        earlier.update(zip(series[1:], series, strict=False))
    return [questions[earlier[place]] for place in range(len(questions))]


def _unmarked(request: Request) -> Prompt | None:
    """The prompt of a request whose answer is read from free text."""
    asks = isinstance(request.context, Question) and not request.context.prompt.is_marked
    return request.context.prompt if asks else None
