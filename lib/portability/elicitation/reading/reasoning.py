"""A reasoning model's thoughts, parted from its reply."""

import re

_TAG = re.compile(r"<(/?)(?:think|thinking|thought|reasoning)>|\[(/?)THINK\]", re.IGNORECASE)


def split_reasoning(text: str) -> tuple[str | None, str]:
    """The reasoning (None if there is none) and the rest of a reply.

    Everything up to the last closing tag is reasoning, since many chat templates put the opening tag in the
    prompt. A block that is never closed leaves no rest: what precedes it was not the model's last word.
    """
    tags = list(_TAG.finditer(text))
    if not tags:
        return None, text
    end = tags[-1].end() if any(tags[-1].groups()) else len(text)
    pieces = (piece.strip() for piece in _TAG.split(text[:end])[::3])
    return "\n".join(filter(None, pieces)) or None, text[end:].strip()
