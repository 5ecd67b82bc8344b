"""What `data/replies` holds in full, the best subject first. A study that names no model reads from here."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from portability.framings.prompt import ANSWER_ONLY, CHAIN_OF_THOUGHT, PROMPTINGS
from portability.games import BUILT_IN, GAMES


@dataclass(frozen=True)
class Model:
    name: str
    precision: str
    gigabytes: float
    """Of the download."""
    seconds: float
    """For one answer-only prompt, on one core of the processor in data/README.md."""

    def what_it_takes(self, scored: int, written: int) -> str:
        """To ask for so many replies that are scored, and so many that are written out."""
        minutes = max(round(self.seconds * (scored + _WRITING * written) / 60), 1)
        time = f"{minutes / 60:,.0f} hours" if minutes > 120 else f"{minutes} minute{'s' * (minutes > 1)}"
        return (
            f"To ask for them would download {self.name} ({self.gigabytes:g} GB), and take about {time} on "
            f"one fast core. If you want that, name the model: --model {self.name} --precision "
            f"{self.precision}."
        )


_WRITING = 3
"""A reply that is written out takes about so many times as long."""

GRANITE_8B = Model("ibm-granite/granite-3.3-8b-instruct", "bfloat16", 16, 8)
GRANITE_2B = Model("ibm-granite/granite-3.3-2b-instruct", "float32", 5, 6.8)
SMOLLM3 = Model("HuggingFaceTB/SmolLM3-3B", "int8", 6, 3)
SMOLLM2_1_7B = Model("HuggingFaceTB/SmolLM2-1.7B-Instruct", "float32", 3.4, 4.9)
SMOLLM2_360M = Model("HuggingFaceTB/SmolLM2-360M-Instruct", "float32", 0.7, 0.7)
SMOLLM2_135M = Model("HuggingFaceTB/SmolLM2-135M-Instruct", "float32", 0.3, 0.4)


@dataclass(frozen=True)
class Recording:
    model: Model
    design: Mapping[str, Any]

    @property
    def settings(self) -> dict[str, Any]:
        """Those of the study that reads it."""
        return {"model": self.model.name, "precision": self.model.precision, **self.design}


def _games(model: Model, games: Collection[str], framings: int, points: int, **more: Any) -> Recording:
    design = {"games": tuple(games), "bank": "varied", "prompting": (ANSWER_ONLY,)}
    return Recording(model, design | {"framings": framings, "points": points} | more)


_THINKING: dict[str, Any] = {"prompting": (ANSWER_ONLY, CHAIN_OF_THOUGHT), "draws": 2}
OF_GAMES = (
    _games(GRANITE_8B, BUILT_IN, 16, 12),
    PLAYS := _games(SMOLLM3, BUILT_IN, 16, 12),
    _games(SMOLLM3, ("lottery",), 12, 8, **_THINKING | {"draws": 6}),
    REASONS := _games(SMOLLM3, BUILT_IN, 12, 8, **_THINKING),
    _games(SMOLLM3, ("lottery", "dictator"), 8, 6, prompting=PROMPTINGS, draws=2),
    _games(SMOLLM3, ("lottery",), 12, 8, bank="sums", prompting=(CHAIN_OF_THOUGHT,), draws=6),
    _games(GRANITE_2B, GAMES, 16, 12),
    _games(SMOLLM2_360M, BUILT_IN, 24, 24, bank="template"),
    _games(SMOLLM2_360M, GAMES, 12, 8, bank="template", **_THINKING),
    _games(SMOLLM2_135M, GAMES, 24, 24, bank="template"),
    _games(SMOLLM2_1_7B, GAMES, 12, 8, bank="template"),
)

_ONE_CASE = {"severities": ("minor",), "gaps": (0.5,), "experiments": ("paired", "independent", "controls")}
OF_ALLOCATION = (
    Recording(SMOLLM3, {"wording": "revised", "runs": 20}),
    Recording(GRANITE_2B, {"wording": "revised", "runs": 24, "precision": "int8", **_ONE_CASE}),
    Recording(SMOLLM2_360M, {"wording": "first", "runs": 20, "runs_elsewhere": 5}),
)


def best(recordings: Sequence[Recording], wanted: Mapping[str, Any]) -> Recording | None:
    """The first recording that has the wanted settings. Of a tuple, it must have each item."""

    def has(recorded: Any, value: Any) -> bool:
        return set(value) <= set(recorded) if isinstance(value, tuple) else value == recorded

    for recording in recordings:
        if all(has(recording.design[name], value) for name, value in wanted.items()):
            return recording
    return None
