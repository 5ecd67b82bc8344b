"""The body of a request, in the form that one endpoint takes. The form is learnt from its refusals."""

import json
import re
import warnings
from collections.abc import Mapping
from typing import Any

from portability import settings
from portability.errors import PortabilityError, PortabilityWarning
from portability.subjects.base import Request
from portability.subjects.endpoint.failures import Failure
from portability.subjects.endpoint.presets import Target

ANSWER_TOKENS, REASONING_TOKENS, REASONING_MODEL_TOKENS = 2048, 16384, 32768
"""Default limits: for an answer alone, for reasoning or a tool call, and for a model that always reasons."""

_LEAST_TOKENS = 256
_LIMIT_FIELDS = ("max_tokens", "max_completion_tokens")
_HISTORY_FIELD = "reasoning_content"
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
_UNKNOWN_FIELD = re.compile(
    r"unsupported|unrecogni[sz]ed|unknown|unexpected|not (permitted|allowed|supported)", re.I
)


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


class Dialect:
    """`extra` holds the user's own fields. They are never dropped, and a null takes one of ours out."""

    def __init__(self, target: Target, extra: Mapping[str, Any]) -> None:
        self._target, self._extra = target, extra
        self._limit_field = target.endpoint.limit_field
        self._ceiling = REASONING_MODEL_TOKENS
        self._trial_ceilings: dict[int, int] = {}
        """By seed, the shorter limit that a refused request is trying. Its prompt may be what is too long."""
        self._dropped = set(target.model.omit)
        self._said: set[str] = set()

    def limit(self, request: Request) -> int:
        """The longest reply that is asked for, unless the endpoint turns out to allow less."""
        if request.max_tokens:
            return request.max_tokens
        if self._target.model.reasons:
            return self._target.model.max_tokens or REASONING_MODEL_TOKENS
        return REASONING_TOKENS if request.reason_first or request.tool else ANSWER_TOKENS

    def fields(self, request: Request, seed: int) -> dict[str, Any]:
        """Every field of the body but the model, the messages and the tool."""
        ceiling = self._trial_ceilings.get(seed, self._ceiling)
        ours = {
            "temperature": request.temperature,
            "top_p": 1.0,
            **self._target.endpoint.sampling,
            "seed": seed,
        }
        if request.tool:
            ours["tool_choice"] = "required"
        if "temperature" in self._dropped and request.temperature != 1:
            self._say_dropped("temperature")
        ours = {name: value for name, value in ours.items() if name not in self._dropped}
        ours[self._limit_field] = request.max_tokens or min(self.limit(request), ceiling)
        return {name: value for name, value in {**ours, **self._extra}.items() if value is not None}

    def body(self, request: Request, fields: Mapping[str, Any]) -> dict[str, Any]:
        messages = [dict(message) for message in request.messages]
        if _HISTORY_FIELD in self._dropped:
            for message in messages:
                message.pop(_HISTORY_FIELD, None)
        tools = {"tools": [request.tool]} if request.tool else {}
        return {"model": self._target.model.id, "messages": messages, **tools, **fields}

    def adapt(self, request: Request, seed: int, body: Mapping[str, Any], failure: Failure) -> bool:
        """Learn from the refusal of `body`. True if the request is worth sending again in its new form."""
        if failure.status not in (400, 404, 422):
            return False
        blamed = set(re.findall(r"\w+", f"{failure.message} {failure.param}".lower()))
        limit_field = next(name for name in _LIMIT_FIELDS if name in body)
        if _OUT_OF_RANGE.search(failure.message):
            about_length = blamed & {*_LIMIT_FIELDS, "tokens", "context"}
            return bool(about_length) and not request.max_tokens and self._shorten(seed, body[limit_field])
        if limit_field in blamed and limit_field == self._target.endpoint.limit_field:
            (self._limit_field,) = set(_LIMIT_FIELDS) - {limit_field}
            return True
        optional = {"top_p", *self._target.endpoint.sampling, "seed", "tool_choice"}
        refused = (blamed & optional & set(body)) - set(self._extra)
        # Some models take temperature or top_p but not both, so temperature is the last to go.
        refused = refused or blamed & {"temperature"} & set(body)
        if _UNKNOWN_FIELD.search(failure.message) and any(
            _HISTORY_FIELD in each for each in body["messages"]
        ):
            refused |= blamed & {_HISTORY_FIELD}
        self._dropped |= refused
        for name in sorted(refused - {"seed", "top_p", _HISTORY_FIELD}):
            self._say_dropped(name)
        return bool(refused)

    def accepted(self, seed: int) -> None:
        """A shorter limit that has worked once applies to the requests that follow."""
        self._ceiling = min(self._ceiling, self._trial_ceilings.pop(seed, self._ceiling))

    def _shorten(self, seed: int, refused_limit: int) -> bool:
        """Halve a default limit that does not fit the model."""
        if refused_limit <= _LEAST_TOKENS:
            return False
        self._trial_ceilings[seed] = refused_limit // 2
        return True

    def _say_dropped(self, name: str) -> None:
        if name not in self._said:
            self._said.add(name)
            warnings.warn(
                f"{self._target.model.id} does not take {name} here, so it is left out and the endpoint's "
                "default applies. Each stored reply records what was sent.",
                PortabilityWarning,
                stacklevel=2,
            )
