"""What both studies share: a design is asked of a subject, and the run is saved in a folder."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Self

from portability import settings, shipped
from portability.elicitation.forecast import Forecast, forecast
from portability.elicitation.protocol import Conversation, Protocol, Runner, advance, follow
from portability.elicitation.store import Store
from portability.errors import PortabilityError
from portability.framings.prompt import ANSWER_MARK
from portability.framings.wording import Wording
from portability.studies.composed import Composed
from portability.studies.design import Seeded
from portability.studies.folder import Storage, require_apart
from portability.studies.recordings import Recording
from portability.studies.runs import saved
from portability.studies.runs.part import ALLOCATION, BY_REQUEST
from portability.studies.runs.replayed import replay
from portability.subjects.base import Reply, Request, Subject
from portability.subjects.choice import EMBEDDED_ONLY, ENDPOINT_ONLY, ModelSettings, make_subject
from portability.subjects.embedded import EmbeddedSettings
from portability.subjects.endpoint.access import EndpointSettings
from portability.subjects.simulated import simulated

NOT_RESUMED = ("out", "reuse", "progress", "repeats", "baseline_cases", "is_check", "margins")


def _once(request: Request) -> Protocol:
    yield request


class _Nobody(Subject):
    """Stands where no model is named and none can be assumed. `advice` says what to do."""

    name = "no model"

    def __init__(self, advice: str) -> None:
        self._advice = advice

    def identity(self, request: Request) -> Mapping[str, Any]:
        return {"model": self.name}

    def require_possible(self, requests: Sequence[Request]) -> None:
        raise PortabilityError(self._advice)

    def answer(self, requests: Sequence[Request]) -> Iterator[tuple[Request, Reply]]:
        raise PortabilityError(self._advice)


class BaseStudy(Composed):
    """With no `model`, a study goes on with the run in `out`, or else reads the recordings."""

    KIND: ClassVar[str] = ""
    DESIGN: ClassVar[type[Seeded]] = Seeded
    PARTS: ClassVar = (ModelSettings, Seeded, Storage, EndpointSettings, EmbeddedSettings)

    # Which settings are in force

    @cached_property
    def storage(self) -> Storage:
        return Storage.of(self._resumed)

    @cached_property
    def _resumed(self) -> dict[str, Any]:
        """The given settings, on top of those of the run that they resume."""
        given, out = dict(self.given), self.given.get("out")
        if "model" in given or not out or settings.same_place(out, shipped.DATA):
            return given
        headers = [header for header in saved.headers(out).values() if header.study == self.KIND]
        models = list(dict.fromkeys(header.model for header in headers))
        if len(models) == 1 and not headers[0].is_object:
            return dict(type(self)(**with_saved_tasks(headers[0].given, out) | given).given)
        if models or (any((out / "replies").glob("*/")) and not saved.headers(out)):
            held = ", ".join(models or [path.name for path in sorted((out / "replies").glob("*/"))])
            return given | {"model": _Nobody(f"{out} holds replies of {held}. Name the model (--model).")}
        return given

    @cached_property
    def recording(self) -> Recording | None:
        """The recording that is read, where no model is named."""
        return None if "model" in self._resumed else self._best_recording(self._resumed)

    def _best_recording(self, given: Mapping[str, Any]) -> Recording | None:
        return None

    @cached_property
    def _chosen(self) -> dict[str, Any]:
        if "model" in self._resumed:
            return self._resumed
        if not self.recording:
            advice = "The recordings do not hold this. Name the model to ask (--model)."
            return self._resumed | {"model": _Nobody(advice)}
        return self._as_recorded(self.recording) | self._resumed

    def _as_recorded(self, recording: Recording) -> dict[str, Any]:
        return recording.settings

    @cached_property
    def asked_as(self) -> ModelSettings:
        return ModelSettings.of(self._chosen)

    @cached_property
    def design(self) -> Any:
        carried = {} if self.recording else self.storage.carried(self.subject.name, self._subject_settings)
        return self.DESIGN.of(self._chosen_design(carried))

    def _chosen_design(self, carried: dict[str, Any]) -> dict[str, Any]:
        return carried | self._chosen

    def in_force(self) -> dict[str, Any]:
        """The keywords that make this same study, whatever its folder holds by then."""
        chosen = {**self._chosen, **self.design.given}
        if self.recording:
            return {name: value for name, value in chosen.items() if name not in ("model", "precision")}
        return chosen | ({} if self.storage.out else {"reuse": (*self.storage.reused, shipped.DATA)})

    def _in_force(self, name: str) -> Any:
        if name in self.DESIGN.model_fields:
            return getattr(self.design, name)
        return next(getattr(part.of(self._chosen), name) for part in self.PARTS if name in part.model_fields)

    @cached_property
    def subject(self) -> Subject:
        return make_subject(self._chosen, lambda name: self._simulated(name, Seeded.of(self._chosen).seed))

    def _simulated(self, name: str, seed: int) -> Subject:
        return simulated(name, seed)

    @cached_property
    def _subject_settings(self) -> dict[str, Any]:
        identity = self.subject.identity(Request(messages=({"role": "user", "content": ""},)))
        return settings.as_json({name: value for name, value in identity.items() if name not in BY_REQUEST})

    # Asking

    @property
    def folder(self) -> Path:
        """Where this study writes."""
        return self.storage.folder

    @cached_property
    def store(self) -> Store:
        return self.storage.store(with_recordings=bool(self.recording) or not self.storage.out)

    @cached_property
    def runner(self) -> Runner:
        return Runner(
            self.subject, self.store, progress=self.storage.progress, max_calls=self.storage.max_calls
        )

    def protocols(self) -> list[Protocol]:
        """Every conversation of the study, not yet begun."""
        raise NotImplementedError

    def converse(
        self, protocols: Iterable[Protocol], *, ask: bool = True, save: bool = False, batch: int | None = None
    ) -> list[Conversation]:
        """Follow protocols through the store and, if `ask`, the subject. A cap raises `CapReached`.

        With `save` they are the study's run, which is saved before the first call and after the last.
        """
        conversations = follow(protocols, self.stored)
        waiting = [each.requests[-1] for each in conversations if not each.finished]
        if ask and waiting:
            self._require_named(waiting)
            self.subject.require_possible(waiting)
        save = save and ask and self.storage.max_calls != 0 and not self.recording
        if save and waiting:
            self.save(conversations)
        try:
            self.runner.run(conversations, ask=ask, batch=batch)
        finally:
            if save and (waiting or self.storage.out):
                self.save(conversations)
        return conversations

    def _require_named(self, waiting: Sequence[Request]) -> None:
        if self.recording:
            raise PortabilityError(f"{len(waiting):,} replies are not recorded. {self._to_record(waiting)}")

    def _to_record(self, requests: Sequence[Request]) -> str:
        assert self.recording
        scored = sum(map(self.subject.is_exact, requests))
        return self.recording.model.what_it_takes(scored, len(requests) - scored)

    def ask(self, requests: Sequence[Request]) -> list[Reply]:
        """The reply to each request, from the store or else from the subject."""
        return [each.replies[0] for each in self.converse(map(_once, requests))]

    def stored(self, requests: Sequence[Request]) -> list[Reply | None]:
        """The stored reply to each request, or None. Nothing is asked."""
        return self.runner.stored(requests)

    # Saving

    def inputs(self) -> list[Path]:
        """The user's files that this study reads."""
        return []

    def require_inputs_kept(self) -> None:
        require_apart(self.folder, self.inputs())

    def save(self, conversations: Sequence[Conversation] | None = None) -> Path:
        """Describe the run in its folder, and copy there the replies that it reuses. Nothing is asked."""
        if conversations is None:
            conversations = follow(self.protocols(), self.stored)
        asked, model = self._asked(conversations), self._resumed.get("model")
        given = {name: value for name, value in self._resumed.items() if name not in NOT_RESUMED}
        if is_object := not isinstance(model, str | None):
            del given["model"]
        header = saved.Header(
            study=self.KIND,
            model=self.subject.name,
            subject=self._subject_settings,
            given=settings.as_json(given),
            is_object=is_object,
            carried=self._carries(),
            is_check=self.storage.is_check,
            finished=all(each.finished for each in conversations),
        )
        self.store.adopt(self.subject, asked.replies)
        return saved.write(self.folder, header, asked)

    def is_of(self, header: saved.Header) -> bool:
        """Whether a saved run is of this kind of study, and of this subject."""
        return (header.study, header.model, header.subject) == (
            self.KIND,
            self.subject.name,
            self._subject_settings,
        )

    def _asked(self, conversations: Sequence[Conversation]) -> saved.Asked:
        raise NotImplementedError

    def _carries(self) -> dict[str, Any]:
        return {}

    def _settings_of(self, request: Request) -> dict[str, Any]:
        """What shapes the reply to a request, on the subject's side."""
        shaping = {**self.subject.identity(request), "temperature": float(request.temperature)}
        shaping |= {"max_tokens": request.max_tokens} if request.max_tokens else {}
        return settings.as_json({name: value for name, value in shaping.items() if name != "model"})

    def _tasks(self) -> Mapping[str, Wording | None]:
        """By name, what is asked."""
        return {ALLOCATION: None}

    def stored_model(self, model: str) -> Self | None:
        """This study of another model, however it was asked, if any reply is stored here or in `data/`."""
        folders, requests = (
            [self.folder, *self.storage.reused, shipped.DATA],
            list(map(next, self.protocols())),
        )
        subject = replay(model, folders, self._tasks(), requests, self._settings_of(requests[0]))
        if not subject:
            return None
        unset = dict.fromkeys((*ENDPOINT_ONLY, *EMBEDDED_ONLY, "max_tokens"))
        reading = {"model": subject, "reuse": folders[1:], "max_calls": 0}
        return type(self)(**self._chosen | self.design.given | unset | reading)

    # Forecasts

    def dry_run(self) -> Forecast:
        """The calls still missing, with their expected tokens and cost. Nothing is asked or written."""
        return self.forecast(self.protocols)

    def forecast(self, protocols: Callable[[], Iterable[Protocol]], *, afresh: bool = False) -> Forecast:
        """The same for any protocols. `afresh` counts the stored calls too."""
        return self._rehearse(protocols(), self.stand_in, afresh)

    def stand_in(self, request: Request) -> Reply:
        """What a forecast takes a missing reply to be: usable, and of a usual length."""
        if request.options:
            return Reply(text=f"{ANSWER_MARK} {request.options[0]}")
        return Reply(text=self._filler(request, words=120))

    def _filler(self, request: Request, words: int) -> str:
        """Text that differs by request, as real replies do, or later turns would seem to share a prefix."""
        return f"{self.subject.key(request)[:4]} " * words

    def _rehearse(
        self, protocols: Iterable[Protocol], stand_in: Callable[[Request], Reply], afresh: bool
    ) -> Forecast:
        conversations = follow(protocols, self.stored)
        advance(conversations, lambda waiting: list(map(stand_in, waiting)))
        requests = [request for each in conversations for request in each.requests]
        known = self.runner.known(requests)
        expected = forecast(self.subject, known, requests, self.runner.submitted(), afresh=afresh)
        if not self.recording or not expected.missing:
            return expected
        missing = [request for request in requests if afresh or self.subject.key(request) not in known]
        return replace(expected, notice=self._to_record(missing), timer=lambda: None)


def with_saved_tasks(given: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    """Settings to resume with. A task file that is gone is replaced by its text, as it was saved."""
    games = list(given.get("games", ()))
    gone = [
        game
        for game in games
        if isinstance(game, str) and Path(game).is_absolute() and not Path(game).exists()
    ]
    for path in saved.headers(folder) if gone else ():
        sources = {
            game["path"]: game
            for game in saved.asked_in(path).design.get("games", ())
            if isinstance(game, dict)
        }
        games = [sources.get(game, game) if game in gone else game for game in games]
    return {**given, "games": games} if gone else dict(given)
