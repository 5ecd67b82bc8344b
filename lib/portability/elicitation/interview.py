"""What every study has in common: who is asked, how, and where the replies go."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from portability import settings, shipped
from portability.elicitation.collect import collect
from portability.elicitation.store import Store
from portability.settings import setting
from portability.subjects.base import Reply, Request, Subject

DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"


def _model(value: Any) -> str | Subject:
    return value if isinstance(value, Subject) else settings.text(value)


@dataclass(frozen=True, kw_only=True)
class Interview:
    """The settings that all studies share. Each study adds its own design."""

    model: str | Subject = setting(
        DEFAULT_MODEL,
        _model,
        "a Hugging Face name or folder, a preset, the endpoint's name for a model, or simulated:NAME",
    )
    base_url: str | None = setting(None, settings.text, "address of an OpenAI-compatible endpoint")
    temperature: float = setting(1.0, settings.number(0), "sampling temperature")
    max_tokens: int | None = setting(None, settings.whole(1), "longest reply, reasoning included")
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
    progress: bool = setting(False, settings.flag, "show a progress bar")

    def __post_init__(self) -> None:
        settings.read_settings(self)

    @property
    def folder(self) -> Path:
        """Where this study writes."""
        return self.out or Path("results")

    @cached_property
    def subject(self) -> Subject:
        if isinstance(self.model, Subject):
            return self.model
        if self.model.startswith("simulated"):
            from portability.subjects.simulated import simulated

            return simulated(self.model, self.seed)
        from portability.subjects.embedded import EmbeddedModel

        return EmbeddedModel(self.model, device=self.device)

    @cached_property
    def store(self) -> Store:
        reused = [folder / "replies" for folder in self.reuse]
        return Store(self.folder / "replies", reused if self.out else [shipped.REPLIES, *reused])

    def ask(self, requests: Sequence[Request]) -> list[Reply]:
        """The reply to each request, from the store or else from the subject."""
        return collect(self.subject, requests, self.store, progress=self.progress)

    def stored(self, requests: Sequence[Request]) -> list[Reply | None]:
        """The stored reply to each request, or None. Nothing is asked."""
        known = self.store.load(self.subject)
        return [known.get(self.subject.key(request)) for request in requests]
