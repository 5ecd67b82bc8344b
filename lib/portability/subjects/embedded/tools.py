"""A tool call by constrained decoding.

The braces and names of the JSON arguments are written for the model. Each value is sampled token by token,
from the tokens that keep it valid. Nothing ties one value to another: that two probabilities sum to 1 is left
to the model. A string is one line with no escapes, and is closed for the model when it reaches the token
limit.
"""

import json

import numpy as np

from portability.errors import PortabilityError
from portability.subjects.base import Reply, Request
from portability.subjects.embedded.codec import Codec
from portability.subjects.embedded.grammar import Number, fields
from portability.subjects.embedded.query import Query, Task, sample
from portability.subjects.embedded.tool_prompt import tool_prompt

_IN_STRING = r'(?=.)[^"\\\x00-\x1f]*("[,}]?\s*)?\Z'
_IN_NUMBER = r"(?=.) ?-?[0-9.]*\Z"
_AFTER_NUMBER = r"[,}\s]"


def call_tool(codec: Codec, request: Request, limit: int, rng: np.random.Generator) -> Task[Reply]:
    """One call of the request's tool. It finishes with `length` if a string was closed at the limit."""
    tool = request.tool or {}
    grammars = fields(tool.get("function", {}))
    prompt = tool_prompt(codec, request.messages, tool)
    arguments, finish_reason = "", "tool_calls"
    for name, grammar in grammars.items():
        arguments += f"{', ' if arguments else '{'}{json.dumps(name, ensure_ascii=False)}:"
        if grammar:
            arguments += yield from _number(codec, prompt + arguments, grammar, request.temperature, rng)
        else:
            text, closed = yield from _string(
                codec, f'{prompt}{arguments} "', limit, request.temperature, rng
            )
            arguments += " " + json.dumps(text, ensure_ascii=False)
            finish_reason = finish_reason if closed else "length"
    arguments += "}"
    function = {"name": tool["function"]["name"], "arguments": arguments}
    # Nine letters and digits: the one form of id that every template and endpoint accepts.
    call = {"id": f"{rng.integers(16**9):09x}", "type": "function", "function": function}
    return Reply(
        tool_calls=[call],
        finish_reason=finish_reason,
        prompt_tokens=len(codec.encode(prompt)),
        completion_tokens=len(codec.encode(arguments)),
    )


def _string(
    codec: Codec, text: str, limit: int, temperature: float, rng: np.random.Generator
) -> Task[tuple[str, bool]]:
    """The string that follows an opening quote, and whether the model closed it."""
    stem, allowed = codec.encode(text), codec.matching(_IN_STRING)
    written: list[int] = []
    for _ in range(limit):
        (logits,) = yield Query((*stem, *written))
        written.append(sample(np.where(allowed, logits, -np.inf), temperature, rng))
        if '"' in codec.pieces[written[-1]]:
            break
    body, quote, _ = codec.decode(written).partition('"')
    return body, bool(quote)


def _number(
    codec: Codec, text: str, grammar: Number, temperature: float, rng: np.random.Generator
) -> Task[str]:
    """The number that follows a colon, with its leading space."""
    stem, written = codec.encode(text), ""
    numeric = np.flatnonzero(codec.matching(_IN_NUMBER)).tolist()
    while more := [token for token in numeric if grammar.can_start(written + codec.pieces[token])]:
        allowed = codec.matching(_AFTER_NUMBER) & grammar.is_whole(written)
        allowed[more] = True
        token = more[0]
        if allowed.sum() > 1:
            (logits,) = yield Query(stem)
            token = sample(np.where(allowed, logits, -np.inf), temperature, rng)
        if token not in more:
            break
        stem, written = (*stem, token), written + codec.pieces[token]
    if not grammar.is_whole(written):
        raise PortabilityError(
            "The model's tokenizer cannot spell a number for this tool. Use another model."
        )
    return written
