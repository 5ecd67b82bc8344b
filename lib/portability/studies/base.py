"""What every study has in common: who is asked, one model or several in turn, and where the replies go."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self, TypeVar

from portability import settings, shipped
from portability.elicitation.forecast import Forecast, forecast
from portability.elicitation.protocol import Conversation, Protocol, Runner, advance, follow
from portability.elicitation.store import Store, Stored
from portability.errors import BatchPending, PortabilityError
from portability.framings.prompt import ANSWER_MARK
from portability.settings import Settings, setting
from portability.subjects.base import Reply, Request, Subject
from portability.subjects.embedded import PRECISIONS, EmbeddedModel
from portability.subjects.endpoint import Endpoint, find_target
from portability.subjects.endpoint.access import EndpointSettings
from portability.subjects.endpoint.presets import read_base_url
from portability.subjects.simulated import simulated

DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"

EMBEDDED_ONLY = ("device", "precision", "scheduler")
_PACING = ("concurrency", "timeout", "retries")
ENDPOINT_ONLY = tuple(spec.name for spec in fields(EndpointSettings) if spec.name not in _PACING)


def _once(request: Request) -> Protocol:
    yield request


def _model(value: Any) -> str | Subject:
    return value if isinstance(value, Subject) else settings.text(value)


@dataclass(frozen=True, kw_only=True)
class _Asking(Settings):
    model: str | Subject = setting(
        DEFAULT_MODEL,
        _model,
        "a Hugging Face name or folder, a preset (gemma-3-12b), ENDPOINT:MODEL (ollama:llama3.1), "
        "the name that base_url knows it by, or simulated:NAME",
    )
    base_url: str | None = setting(None, read_base_url, "address of an OpenAI-compatible endpoint")
    temperature: float = setting(1.0, settings.number(0), "sampling temperature")
    max_tokens: int | None = setting(None, settings.whole(1, 10**8), "longest reply, reasoning included")
    seed: int = setting(0, settings.whole(0), "seed of the design and of the shuffles")
    out: Path | None = setting(
        None,
        settings.path,
        "folder for replies, notebooks and figures (default: ./results, reusing the paper's replies)",
    )
    reuse: tuple[Path, ...] = setting(
        (), settings.several(settings.path, allow_none=True), "earlier --out folders whose replies count too"
    )
    device: str | None = setting(None, settings.text, "embedded model: cpu, cuda or mps (default: the best)")
    precision: str | None = setting(
        None,
        settings.one_of("precision", PRECISIONS, {"fp32": "float32", "bf16": "bfloat16"}),
        f"embedded model: {', '.join(PRECISIONS)} (default: float32)",
    )
    scheduler: str | None = setting(None, settings.text, "embedded model: address of a Dask scheduler")


@dataclass(frozen=True, kw_only=True)
class BaseStudy(EndpointSettings, _Asking):
    """The settings that all studies share. Each study adds its own design."""

    max_calls: int | None = setting(None, settings.whole(0), "most new replies to ask for in this run")
    progress: bool = setting(False, settings.flag, "show a progress bar")

    @property
    def folder(self) -> Path:
        """Where this study writes."""
        return self.out or Path("results")

    @cached_property
    def subject(self) -> Subject:
        target = None if isinstance(self.model, Subject) else find_target(self.model, self.base_url)
        if target:
            self._refuse(EMBEDDED_ONLY, "the embedded model, not to an endpoint")
            return Endpoint(target, self)
        self._refuse(
            ("base_url", *ENDPOINT_ONLY),
            "a model at an endpoint (a preset, or a name with base_url)",
        )
        if isinstance(self.model, Subject):
            return self.model
        if self.model.startswith("simulated"):
            return simulated(self.model, self.seed)
        return EmbeddedModel(self.model, self.device, self.scheduler, self.precision or "float32")

    @cached_property
    def store(self) -> Store:
        for folder in self.reuse:
            if not (folder / "replies").is_dir():
                raise PortabilityError(
                    f"reuse names {folder}, which has no replies folder. Name an earlier out."
                )
        reused = [folder / "replies" for folder in self.reuse]
        return Store(self.folder / "replies", reused if self.out else [shipped.REPLIES, *reused])

    @property
    def spent(self) -> dict[str, float]:
        """What this study has used of each cap."""
        wallet = self.subject.wallet if isinstance(self.subject, Endpoint) else None
        return {"max_calls": self._runner.calls, "max_cost": wallet.spent if wallet else 0.0}

    def protocols(self) -> list[Protocol]:
        """Every conversation of the study, not yet begun."""
        raise NotImplementedError

    def converse(self, protocols: Iterable[Protocol], *, ask: bool = True) -> list[Conversation]:
        """Follow protocols through the store and, if `ask`, the subject. A cap raises `CapReached`."""
        return self._runner.run(protocols, ask=ask)

    def ask(self, requests: Sequence[Request]) -> list[Reply]:
        """The reply to each request, from the store or else from the subject."""
        return [each.replies[0] for each in self.converse(map(_once, requests))]

    def stored(self, requests: Sequence[Request]) -> list[Reply | None]:
        """The stored reply to each request, or None. Nothing is asked."""
        return self._runner.stored(requests)

    def stored_model(self, model: str) -> Self | None:
        """This study of another model, however it was asked, if any reply is stored here or in `data/`."""
        names = (*ENDPOINT_ONLY, *EMBEDDED_ONLY, "base_url", "max_tokens")
        unset: dict[str, Any] = {name: getattr(BaseStudy, name) for name in names}
        reading = replace(self, model=Stored(model), reuse=(*self.reuse, shipped.DATA), max_calls=0, **unset)
        requests = list(map(next, self.protocols()))
        like = {**self.subject.identity(requests[0]), "max_tokens": self.max_tokens}
        found = reading.store.find(model, requests, like)
        with suppress(PortabilityError):
            if not found and (preset := find_target(model, None)):
                found = reading.store.find(preset.model.id, requests, like)
        return replace(reading, model=found) if found else None

    def dry_run(self) -> Forecast:
        """The calls still missing, with their expected tokens and cost. Nothing is asked or written."""
        return self.forecast(self.protocols)

    def forecast(self, protocols: Callable[[], Iterable[Protocol]], *, afresh: bool = False) -> Forecast:
        """The same for any protocols. `afresh` counts the stored calls too."""
        return self._rehearse(protocols(), self.stand_in, afresh)

    def stand_in(self, request: Request) -> Reply:
        """What a forecast takes a missing reply to be: usable, and of a usual length."""
        return Reply(text=f"{ANSWER_MARK} {request.options[0]}" if request.options else "word " * 120)

    def _rehearse(
        self, protocols: Iterable[Protocol], stand_in: Callable[[Request], Reply], afresh: bool
    ) -> Forecast:
        conversations = follow(protocols, self.stored)
        advance(conversations, lambda waiting: list(map(stand_in, waiting)))
        requests = [request for each in conversations for request in each.requests]
        submitted = self._runner.submitted()
        return forecast(self.subject, self._runner.known(requests), requests, submitted, afresh=afresh)

    @cached_property
    def _runner(self) -> Runner:
        return Runner(self.subject, self.store, progress=self.progress, max_calls=self.max_calls)

    def _refuse(self, names: Sequence[str], applies_to: str) -> None:
        """A setting that would do nothing is a mistake: the user believes that it is in force."""
        for name in names:
            if (value := getattr(self, name)) is not None and value is not False:
                raise PortabilityError(f"{name} applies to {applies_to}. Leave it out, or change model.")


StudyKind = TypeVar("StudyKind", bound=BaseStudy)


def for_each_model(kind: type[StudyKind], given: Mapping[str, Any]) -> list[StudyKind]:
    """A study for each name in `model`. A setting that suits only some of the models goes to those alone."""
    model = given.get("model", "")
    if "," not in model or Path(model).is_dir():
        return [kind.of(given)]
    names = settings.read_setting("model", model, settings.several(settings.text))
    served = {name: bool(find_target(name, given.get("base_url"))) for name in names}
    unsuited = {True: EMBEDDED_ONLY, False: ENDPOINT_ONLY} if len(set(served.values())) > 1 else {}
    made = [
        kind.of({k: v for k, v in given.items() if k not in unsuited.get(served[name], ())}, model=name)
        for name in names
    ]
    # Making each subject finds a wrong name or a missing price before the first model is paid for.
    if len({study.subject.name for study in made}) < len(made):
        raise PortabilityError(
            "Two of the models have one name. Run each into its own out, and compare those."
        )
    return made


def in_turn(planned: Sequence[StudyKind], ask: Callable[[StudyKind], object]) -> list[StudyKind]:
    """Ask each study, with what the earlier ones have left of the caps. None waits for another's batch."""
    asked: list[StudyKind] = []
    pending = []
    for study in planned:
        caps = {name: cap for name in ("max_calls", "max_cost") if (cap := getattr(study, name)) is not None}
        left: dict[str, Any] = {
            name: max(cap - sum(each.spent[name] for each in asked), 0) for name, cap in caps.items()
        }
        asked.append(replace(study, **left))
        try:
            ask(asked[-1])
        except BatchPending as waiting:
            pending.append(str(waiting))
    if pending:
        raise BatchPending("\n".join(pending))
    return asked
