"""The task that answers each kind of request."""

from dataclasses import replace

import numpy as np

from portability.subjects.base import ANSWER_MARK, Reply, Request
from portability.subjects.embedded.answers import score
from portability.subjects.embedded.codec import Codec
from portability.subjects.embedded.query import Query, Task, sample
from portability.subjects.embedded.tools import call_tool

TEXT_TOKENS = 256
STRING_TOKENS = 64


def token_limit(request: Request) -> int:
    """The most tokens to sample: of the text, or of each string in a tool call."""
    return request.max_tokens or (TEXT_TOKENS if request.tool is None else STRING_TOKENS)


def task(codec: Codec, request: Request, seed: int) -> Task[Reply]:
    rng = np.random.default_rng(seed)
    if request.tool is not None:
        return (yield from call_tool(codec, request, token_limit(request), rng))
    prompt = codec.prompt(request.messages)
    if request.options is None:
        return (yield from _write(codec, prompt, request, rng))
    if not request.reason_first:
        return (yield from score(codec, prompt + ANSWER_MARK, request.options, request.temperature))
    written = yield from _write(codec, prompt, request, rng)
    reasoning = written.text.partition(ANSWER_MARK)[0].rstrip()
    text = prompt + (f"{reasoning}\n" if reasoning else "") + ANSWER_MARK
    scored = yield from score(codec, text, request.options, request.temperature)
    return replace(written, text=reasoning, probabilities=scored.probabilities, mass=scored.mass)


def _write(codec: Codec, prompt: str, request: Request, rng: np.random.Generator) -> Task[Reply]:
    """Sample to the end of the turn, the token limit or, where an answer will be scored, the answer mark."""
    stem = codec.encode(prompt)
    written: list[int] = []
    finish_reason = "stop"
    for _ in range(token_limit(request)):
        (logits,) = yield Query((*stem, *written))
        token = sample(logits, request.temperature, rng)
        if token in codec.stops:
            break
        written.append(token)
        if request.options is not None and ANSWER_MARK in codec.decode(written[-len(ANSWER_MARK) :]):
            break
    else:
        finish_reason = "length"
    return Reply(
        text=codec.decode(written),
        finish_reason=finish_reason,
        prompt_tokens=len(stem),
        completion_tokens=len(written),
    )
