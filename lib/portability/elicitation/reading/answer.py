"""The decision in a reply."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from portability.elicitation.reading.reasoning import split_reasoning


@dataclass(frozen=True)
class Answer:
    value: int | str | None
    status: str


def read_answer(reply: str, options: range | Sequence[str], *, truncated: bool = False) -> Answer:
    text = split_reasoning(reply)[1]
    *_, last = marked = re.split(r"(?i)answer\**:", text)
    if truncated and (len(marked) == 1 or "\n" not in last.lstrip()):
        return Answer(None, "truncated")
    word = last.strip().partition("\n")[0].strip(" *$.()[]").casefold()
    if isinstance(options, range):
        if not re.fullmatch(r"-?[0-9]{1,18}", word):
            return Answer(None, "no answer")
        return Answer(int(word), "ok") if int(word) in options else Answer(None, "out of range")
    labels = {label.casefold(): label for label in options}
    return Answer(labels[word], "ok") if word in labels else Answer(None, "no answer")
