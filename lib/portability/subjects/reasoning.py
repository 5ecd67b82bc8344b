"""A reasoning model's thoughts, parted from its reply."""

import re

_TAG = re.compile(r"(</?(?:think|thinking|thought|reasoning)>|\[/?THINK\])", re.IGNORECASE)


def split_reasoning(text: str) -> tuple[str | None, str]:
    """The reasoning (None if there is none) and the rest of a reply.

    A closing tag needs no opening one, which many chat templates put in the prompt. A block that is never
    closed leaves no rest: what precedes it was not the model's last word.
    """
    parts = _TAG.split(text)
    if len(parts) == 1:
        return None, text
    closes = ["/" in tag for tag in parts[1::2]]
    reasoning: list[str] = []
    rest: list[str] = []
    for piece, outside, closed in zip(parts[::2], [True, *closes], [*closes, False], strict=True):
        if piece.strip():
            (rest if outside and not closed and closes[-1] else reasoning).append(piece.strip())
    return "\n".join(reasoning) or None, "\n".join(rest)
