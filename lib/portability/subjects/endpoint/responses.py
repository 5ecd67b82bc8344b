"""Turn the body of a response into a reply, or into the failure that it hides."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from portability.subjects.base import Reply
from portability.subjects.endpoint.failures import Cause, Failure, classify
from portability.subjects.reasoning import split_reasoning

_CUT_SHORT_BY_SERVER = ("error", "abort", "insufficient_system_resource")


@dataclass(frozen=True)
class Outcome:
    """How one attempt ended, and what the endpoint says that it billed."""

    result: Reply | Failure
    tokens: tuple[int, int] | None = None
    cost: float = 0.0


def read_response(status: int, text: str, headers: Mapping[str, str]) -> Outcome:
    try:
        body = json.loads(text)
    except ValueError:
        body = None
    if not 200 <= status < 300:
        error = body.get("error") if isinstance(body, dict) else None
        return Outcome(classify(status, error or body or text, headers))
    if not isinstance(body, dict):
        return Outcome(Failure(Cause.SERVER, f"the response is not a chat completion: {text}"))
    usage = _typed(body.get("usage"), dict) or {}
    counts = _typed(usage.get("prompt_tokens"), int), _typed(usage.get("completion_tokens"), int)
    cost = _typed(usage.get("cost"), int | float) or 0.0
    return Outcome(_result(body, counts, headers), None if None in counts else counts, cost)


def _result(body: dict[str, Any], counts: tuple[Any, Any], headers: Mapping[str, str]) -> Reply | Failure:
    choices = _typed(body.get("choices"), list) or [None]
    choice = _typed(choices[0], dict) or {}
    if error := body.get("error") or choice.get("error"):
        return classify(200, error, headers)
    finish = _typed(choice.get("finish_reason"), str)
    if finish in _CUT_SHORT_BY_SERVER:
        return Failure(Cause.SERVER, f"the reply ended with finish_reason {finish!r}")
    message = _typed(choice.get("message"), dict) or {}
    text, reasoning = _words(message)
    calls = [call for call in _typed(message.get("tool_calls"), list) or [] if isinstance(call, dict)]
    if refusal := _typed(message.get("refusal"), str):
        text, finish = refusal, "content_filter"
    if not (text or calls or finish == "content_filter" or (finish and message)):
        return Failure(Cause.SERVER, f"the response holds no reply: {json.dumps(body)}")
    return Reply(
        text=text,
        reasoning=reasoning,
        tool_calls=calls or None,
        finish_reason=finish,
        served_model=_typed(body.get("model"), str),
        provider=_typed(body.get("provider"), str),
        prompt_tokens=counts[0],
        completion_tokens=counts[1],
    )


def _words(message: Mapping[str, Any]) -> tuple[str, str | None]:
    """The answer and the reasoning, apart. A block of reasoning that never closes leaves no answer."""
    content = message.get("content")
    fields = [message.get(name) for name in ("reasoning_content", "reasoning")]
    tagged, text = split_reasoning(_joined(content, "text"))
    apart = _joined(content, "thinking") if isinstance(content, list) else ""
    thoughts = dict.fromkeys(each for each in (*fields, apart or None, tagged) if isinstance(each, str))
    return text, "\n\n".join(filter(None, thoughts)) if thoughts else None


def _joined(content: Any, kind: str) -> str:
    """Content as text: itself, or its parts of one kind, which may hold parts of text in turn."""
    if not isinstance(content, list):
        return _typed(content, str) or ""
    return "".join(_joined(part.get(kind), "text") for part in content if isinstance(part, dict))


def _typed(value: Any, kind: Any) -> Any:
    return value if isinstance(value, kind) else None
