"""The text that leads up to the arguments of a tool call.

A chat template that knows tools, and writes their arguments as JSON, is used as it is. For any other, the
tool is described after the system prompt, a call is an assistant turn of JSON, and its result is part of a
user turn.
"""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from portability.errors import PortabilityError
from portability.subjects.base import Message
from portability.subjects.embedded.codec import Codec

_PLACEHOLDER = {"arguments_go_here": 0}


def tool_prompt(codec: Codec, messages: Sequence[Message], tool: Mapping[str, Any]) -> str:
    with suppress(PortabilityError, json.JSONDecodeError):
        if native := _native(codec, messages, tool):
            return native
    return codec.prompt(plain_turns(messages, tool["function"]))


def _native(codec: Codec, messages: Sequence[Message], tool: Mapping[str, Any]) -> str | None:
    """Render a call with the template, and cut the text where its arguments start."""
    function = {"name": tool["function"]["name"], "arguments": _PLACEHOLDER}
    call = {"id": "callnext0", "type": "function", "function": function}
    turns = [*map(_with_parsed_calls, messages), {"role": "assistant", "content": "", "tool_calls": [call]}]
    text = codec.prompt(turns, tools=[dict(tool)])
    before, found, _ = text.rpartition(json.dumps(_PLACEHOLDER))
    return before if found and text != codec.prompt(turns) else None


def _with_parsed_calls(message: Message) -> Message:
    """Templates take arguments as data, where the OpenAI format has JSON text."""
    calls = [
        {**call, "function": {**call["function"], "arguments": json.loads(_arguments(call))}}
        for call in message.get("tool_calls") or ()
    ]
    return {**message, "content": message.get("content") or "", "tool_calls": calls} if calls else message


def plain_turns(messages: Sequence[Message], function: Mapping[str, Any]) -> list[Message]:
    """The conversation in system, user and assistant turns alone, with no role twice in a row."""
    opening = next((i for i, message in enumerate(messages) if message["role"] != "system"), len(messages))
    described = [*messages[:opening], {"role": "system", "content": _describe(function)}, *messages[opening:]]
    turns: list[Message] = []
    for message in described:
        role, content = message["role"], message.get("content") or ""
        if role == "tool":
            role, content = "user", f"Result of {function['name']}: {content}"
        parts = [content, *map(_arguments, message.get("tool_calls") or ())]
        if turns and turns[-1]["role"] == role:
            parts.insert(0, turns.pop()["content"])
        turns.append({"role": role, "content": "\n\n".join(filter(None, parts))})
    return turns


def _arguments(call: Mapping[str, Any]) -> str:
    arguments = call["function"]["arguments"]
    return arguments if isinstance(arguments, str) else json.dumps(arguments)


def _describe(function: Mapping[str, Any]) -> str:
    lines = [
        f"You have one tool, {function['name']}. {function.get('description', '')}".strip(),
        "To call it, reply with only a JSON object that has these fields:",
    ]
    words = {
        "minimum": "at least",
        "exclusiveMinimum": "above",
        "maximum": "at most",
        "exclusiveMaximum": "below",
    }
    for name, schema in function["parameters"]["properties"].items():
        kind = ", ".join([schema["type"], *(f"{words[key]} {schema[key]}" for key in words if key in schema)])
        lines.append(f"- {name} ({kind}): {schema.get('description', '')}".removesuffix(": "))
    return "\n".join(lines)
