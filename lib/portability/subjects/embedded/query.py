"""What a task asks of the model, and what it does with the logits that come back."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

Tokens = tuple[int, ...]
_Result = TypeVar("_Result")
_BUCKET = 256


@dataclass(frozen=True)
class Query:
    """Asks for the next-token logits after `stem + branch`, one row for each branch."""

    stem: Tokens
    branches: Sequence[Tokens] = ((),)

    @property
    def length(self) -> int:
        return len(self.stem) + max(map(len, self.branches))


Task = Generator[Query, np.ndarray, _Result]
"""Yields queries, is sent their logits, and returns its result."""


def common_length(first: Tokens, second: Tokens) -> int:
    """How many tokens two sequences open with alike."""
    shorter = min(len(first), len(second))
    if first[:shorter] == second[:shorter]:
        return shorter
    return next(i for i in range(shorter) if first[i] != second[i])


def chances(logits: np.ndarray, temperature: float) -> np.ndarray:
    """The next token's distribution. Temperature 0 is greedy."""
    if temperature < 1e-6:
        weights = np.zeros_like(logits)
        weights[logits.argmax()] = 1
        return weights
    weights = np.exp((logits - logits.max()) / np.float32(temperature))
    return weights / weights.sum()


def sample(logits: np.ndarray, temperature: float, rng: np.random.Generator) -> int:
    """One token from the whole distribution, with no top-k or top-p cut.

    An exponential race picks a bucket of tokens, and another picks within it. Inverting the cumulative
    distribution would let rounding, which varies with the batch, shift the choice among rare tokens.
    """

    def race(weights: np.ndarray) -> int:
        return int((weights / rng.standard_exponential(len(weights))).argmax())

    weights = chances(logits, temperature)
    start = _BUCKET * race(np.add.reduceat(weights, np.arange(0, len(weights), _BUCKET)))
    return start + race(weights[start : start + _BUCKET])
