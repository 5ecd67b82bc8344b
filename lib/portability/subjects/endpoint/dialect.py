"""The body of a request, in the form that one endpoint takes. The form is learnt from its refusals."""

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from portability import settings
from portability.errors import Once, PortabilityError
from portability.subjects.base import Message, Reply, Request, Thinking, legible
from portability.subjects.endpoint.failures import Cause, Failure
from portability.subjects.endpoint.presets import Target

_SWITCHES = {"reasoning", "reasoning_effort", "thinking", "enable_thinking"}
_BLAMED = re.compile(r"reasoning(?!_content)|think|chat_template_kwargs", re.I)


class Switch:
    """A preset lists values for each position. One that is refused gives way to the next, then to none.

    Nothing is switched for a preset model that cannot think, nor where the user's `extra` holds a switch.
    """

    def __init__(self, target: Target, extra: Mapping[str, Any]) -> None:
        in_template = extra.get("chat_template_kwargs")
        theirs = _SWITCHES & {*extra, *(in_template if isinstance(in_template, Mapping) else ())}
        cannot_think = target.model.endpoint is not None and not target.model.reasons
        preset = {} if theirs or cannot_think else target.endpoint.thinking
        self.field: str = preset.get("field", "")
        off = [(Thinking.OFF, each) for each in preset.get("off", ())]
        self._values = {
            True: [(Thinking.ON, each) for each in preset.get("on", ())],
            False: off + [(Thinking.LOW, each) for each in preset.get("low", ())],
        }

    def applies(self, request: Request) -> bool:
        """A tool call belongs to no prompting, so the model answers it as it is served."""
        return bool(self.field) and (request.think or not request.tool)

    def position(self, request: Request) -> tuple[Thinking, Any]:
        """Where the switch will stand, and the field's value."""
        values = self._values[request.think] if self.applies(request) else []
        return values[0] if values else (Thinking.DEFAULT, None)

    def adapt(self, request: Request, complaint: str) -> bool:
        """Go on to the next value, if the server complains of this one."""
        blamed = self.position(request)[0] is not Thinking.DEFAULT and bool(_BLAMED.search(complaint))
        if blamed:
            del self._values[request.think][0]
        return blamed

    def give_up(self, request: Request) -> None:
        self._values[request.think].clear()


BRIDGE = "OK."
"""The assistant's turn between a tool's and the user's, where a server insists on one."""

_REASONING = "reasoning_content"
_UNKNOWN_FIELD = re.compile(
    r"unsupported|unrecogni[sz]ed|unknown|unexpected|not (permitted|allowed|supported)", re.I
)
_BAD_ID = re.compile(r"tool.?call.?id|tool_calls\W+\d+\W+id\b|\bcall.id", re.I)
_BAD_ORDER = re.compile(r"user\W.{0,40}(after|follow).{0,40}\Wtool|after.{0,20}\Wtool\b|must alternate", re.I)


class Turns:
    """Each change is made only once the endpoint has refused a conversation without it."""

    def __init__(self, reasoning_field: str) -> None:
        self._reasoning_field: str | None = reasoning_field
        self._plain_ids = self.bridged = False

    def write(self, messages: Sequence[Message]) -> list[dict[str, Any]]:
        turns: list[dict[str, Any]] = []
        ids: dict[str, str] = {}
        numbers = iter(range(100_000))
        # Through JSON for a copy to alter, with no half of a character left in it.
        for turn in json.loads(legible(json.dumps(messages, ensure_ascii=False))):
            if _REASONING in turn:
                reasoning = turn.pop(_REASONING)
                turn |= {self._reasoning_field: reasoning} if self._reasoning_field else {}
            for call in turn.get("tool_calls") or ():
                call["function"]["arguments"] = _strict(call["function"]["arguments"])
                if self._plain_ids:  # Nine letters and digits, the one form that Mistral's templates take.
                    ids[str(call["id"])] = call["id"] = f"call{next(numbers):05d}"
            if "tool_call_id" in turn:
                turn["tool_call_id"] = ids.get(str(turn["tool_call_id"]), turn["tool_call_id"])
            if self.bridged and turn["role"] == "user" and turns and turns[-1]["role"] == "tool":
                turns.append({"role": "assistant", "content": BRIDGE})
            turns.append(turn)
        return turns

    def adapt(self, messages: Sequence[Message], complaint: str) -> bool:
        """Make the change that the server's complaint calls for. False if there is none left to make."""
        has_calls = any(turn.get("tool_calls") for turn in messages)
        field = self._reasoning_field if any(_REASONING in turn for turn in messages) else None
        if has_calls and not self._plain_ids and _BAD_ID.search(complaint):
            self._plain_ids = True
        elif has_calls and not self.bridged and _BAD_ORDER.search(complaint):
            self.bridged = True
        elif field and field in complaint and _UNKNOWN_FIELD.search(complaint):
            self._reasoning_field = None
        else:
            return False
        return True


def _strict(arguments: Any) -> Any:
    """Servers parse a call's arguments again, and fail on a raw line break or half of a character."""
    with suppress(TypeError, ValueError, RecursionError):
        written = json.dumps(json.loads(arguments, strict=False), ensure_ascii=False)
        with suppress(ValueError):
            json.loads(arguments)
            written.encode()
            return arguments
        return legible(written)
    return arguments


ANSWER_TOKENS, REASONING_TOKENS, REASONING_MODEL_TOKENS = 2048, 16384, 32768
"""Default limits: for an answer alone, for reasoning or a tool call, and for a model that always reasons."""

_LEAST_TOKENS = 256
_LIMIT_FIELDS = ("max_tokens", "max_completion_tokens")
_EXPENDABLE = ("seed", "min_p", "top_k", "top_p", "temperature")
"""The order in which fields go, when a router does not say which of them no provider takes."""
_RESERVED = {
    **dict.fromkeys(("model", "messages", "tools", "stream", "n"), "the study sets it"),
    **dict.fromkeys(_LIMIT_FIELDS, "use the setting max_tokens"),
    **dict.fromkeys(("api_key", "api-key", "apikey", "authorization"), "keys come from the environment"),
    "temperature": "use the setting temperature",
    "seed": "one seed would make every draw the same",
}
_OUT_OF_RANGE = re.compile(
    r"too (large|high|big|long)|at most|between|range|maximum|exceed|(less|greater) than|[<>]=|context", re.I
)
_OVER_ALLOWANCE = re.compile(r"limit:? (\d+), requested:? (\d+)", re.I)


def extra_fields(value: Any) -> dict[str, Any]:
    """Check an `extra_body`."""
    try:
        fields = json.loads(json.dumps(settings.mapping(value), allow_nan=False))
    except (TypeError, ValueError):
        raise PortabilityError('extra_body must be a JSON object, such as {"top_k": 0}.') from None
    for name in fields:
        if name.lower() in _RESERVED:
            raise PortabilityError(f"extra_body must not hold {name!r}: {_RESERVED[name.lower()]}.")
    return fields


class Continuation(Request):
    """Ends with an opened turn of the assistant, and asks for the chances of its next token."""


@dataclass(frozen=True)
class Call:
    """A request as it goes out."""

    request: Request
    seed: int
    body: dict[str, Any]
    thinking: Thinking

    @property
    def sent(self) -> dict[str, Any]:
        """What a stored reply does not tell already: the settings, and the messages if they were altered."""
        altered = self.body["messages"] != list(self.request.messages)
        told = ("model", "tools", "stream", *(() if altered else ("messages",)))
        return {name: value for name, value in self.body.items() if name not in told}

    def stamp(self, reply: Reply) -> Reply:
        return replace(reply, sent=self.sent, thinking=self.thinking.value)


class Dialect:
    """`extra` holds the user's own fields. They are never dropped, and a null takes one of ours out."""

    def __init__(self, target: Target, extra: Mapping[str, Any]) -> None:
        self._target, self._extra = target, extra
        self.switch, self._turns = Switch(target, extra), Turns(target.endpoint.reasoning_field)
        self._limit_field = target.endpoint.limit_field
        self._ceiling = REASONING_MODEL_TOKENS
        self._trial_ceilings: dict[int, int] = {}
        """By seed, the shorter limit that a refused request is trying. Its prompt may be what is too long."""
        self._refused: dict[bool, set[str]] = {True: set(), False: set()}
        """By whether the model thinks, since some take sampling settings only while they do not."""
        self._once = Once()

    def limit(self, request: Request) -> int:
        """The longest reply that is asked for, unless the endpoint turns out to allow less."""
        if request.max_tokens:
            return request.max_tokens
        if self._target.model.reasons:
            return self._target.model.max_tokens or REASONING_MODEL_TOKENS
        return REASONING_TOKENS if request.reason_first or request.tool else ANSWER_TOKENS

    def call(self, request: Request, seed: int) -> Call:
        preset = self._target.endpoint
        dropped = {*preset.omit, *self._target.model.omit, *self._refused[request.think]}
        ours = {"temperature": request.temperature, "top_p": 1.0, **preset.sampling, **preset.also_sends}
        ours |= {"seed": seed, "tool_choice": "required" if request.tool else None}
        ours = {name: value for name, value in ours.items() if name not in dropped}
        ours |= preset.scoring if isinstance(request, Continuation) else {}
        ceiling = self._trial_ceilings.get(seed, self._ceiling)
        ours[self._limit_field] = request.max_tokens or min(self.limit(request), ceiling)
        thinking, ours[self.switch.field] = self.switch.position(request)
        if request.schema:
            schema = {"name": "answer", "strict": True, "schema": request.schema}
            ours["response_format"] = {"type": "json_schema", "json_schema": schema}
        for name, theirs in self._extra.items():
            both_objects = isinstance(theirs, dict) and isinstance(ours.get(name), dict)
            ours[name] = ours[name] | theirs if both_objects else theirs
        body: dict[str, Any] = {
            "model": self._target.model.id,
            "messages": self._turns.write(request.messages),
        }
        body |= {"tools": [request.tool] if request.tool else None, "stream": False, **ours}
        return Call(request, seed, {name: each for name, each in body.items() if each is not None}, thinking)

    def adapt(self, call: Call, failure: Failure) -> bool:
        """Learn from the refusal of `call`. True if the request is worth sending again in its new form."""
        request, complaint = call.request, f"{failure.message} {failure.param or ''}"
        if failure.cause is Cause.RATE_LIMIT:
            # Groq counts the longest reply against the tokens of a minute, so no wait would let this pass.
            sizes = _OVER_ALLOWANCE.search(complaint)
            return bool(sizes and int(sizes[2]) > int(sizes[1]) and self._shorten(call))
        # A chat template that raises comes back as a 500 from some servers.
        if failure.status not in (400, 404, 422, 500):
            return False
        outdated = call != self.call(request, call.seed)
        if outdated or self._turns.adapt(request.messages, complaint):
            return True
        return failure.status != 500 and (
            self._adapt_field(call, failure, complaint)
            or (failure.cause is Cause.PROVIDER and "parameter" in complaint and self._guess_field(call))
        )

    def _adapt_field(self, call: Call, failure: Failure, complaint: str) -> bool:
        blamed = set(re.findall(r"\w+", complaint.lower()))
        if _OUT_OF_RANGE.search(failure.message):
            return bool(blamed & {*_LIMIT_FIELDS, "tokens", "context"}) and self._shorten(call)
        if self._limit_field in blamed and self._limit_field == self._target.endpoint.limit_field:
            (self._limit_field,) = set(_LIMIT_FIELDS) - {self._limit_field}
            return True
        optional = {*_EXPENDABLE, *self._target.endpoint.sampling, "tool_choice"}
        refused = (blamed & optional & set(call.body)) - set(self._extra)
        # Some models take temperature or top_p but not both, so temperature is the last to go.
        self._refused[call.request.think] |= refused - {"temperature"} or refused
        about_schema = blamed & {"response_format", "json_schema", "schema"}
        return bool(refused) or (not about_schema and self.switch.adapt(call.request, complaint))

    def _guess_field(self, call: Call) -> bool:
        """Leave out one more field. If none is left, it was the switch, and the others come back."""
        refused = self._refused[call.request.think]
        if left := [name for name in _EXPENDABLE if name in call.body and name not in self._extra]:
            refused.add(left[0])
            return True
        if call.thinking is Thinking.DEFAULT:
            return False
        refused.difference_update(_EXPENDABLE)
        self.switch.give_up(call.request)
        return True

    def _shorten(self, call: Call) -> bool:
        """Halve a default limit that does not fit the model."""
        refused_limit = next(call.body[name] for name in _LIMIT_FIELDS if name in call.body)
        if call.request.max_tokens or refused_limit <= _LEAST_TOKENS:
            return False
        self._trial_ceilings[call.seed] = refused_limit // 2
        return True

    def accepted(self, call: Call) -> None:
        """Keep a shorter limit that has worked, and say once what had to differ from the study's design."""
        self._ceiling = min(self._ceiling, self._trial_ceilings.pop(call.seed, self._ceiling))
        left_out = self._refused[call.request.think] - {"seed", "top_p"}
        left_out |= {"temperature"} if call.request.temperature != 1 else set()
        for name in sorted(left_out - set(call.body)):
            self._say(f"does not take {name} here, so it is left out and the endpoint's default applies")
        if call.request.temperature > (highest := self._target.endpoint.highest_temperature):
            self._say(f"is served at temperature {highest:g} whenever a higher one is asked for")
        if call.request.schema and self._target.endpoint.ignores_schema:
            self._say("is not held to a JSON schema here, so only the prompt asks for JSON")
        if self._turns.bridged:
            self._say(f"takes no user's turn after a tool's, so the assistant says {BRIDGE!r} in between")

    def _say(self, words: str) -> None:
        self._once.warn(words, f"{self._target.model.id} {words}. Each stored reply records what was sent.")
