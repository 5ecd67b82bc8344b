"""Fill the slots of a sentence. A template is data: nothing in it is evaluated.

`{name}` is a word or number. `{~verb}` agrees with the one who decides: "I keep", "the buyer keeps".
"""

import re
from collections.abc import Mapping
from typing import Any

from portability.errors import PortabilityError

SLOT = re.compile(r"\{(~?)(\w+)\}")
_SENTENCE_START = re.compile(r"(?:^|(?<=[.?] )|(?<=^- )|(?<=\| ))[a-z]", re.MULTILINE)
_IRREGULAR = {
    "be": {"first": "am", "second": "are", "third": "is"},
    "have": {"first": "have", "second": "have", "third": "has"},
}


def _agree(verb: str, person: str) -> str:
    if verb in _IRREGULAR:
        return _IRREGULAR[verb][person]
    if person != "third":
        return verb
    head, space, rest = verb.partition(" ")
    return head + ("es" if head.endswith(("s", "sh", "ch", "x", "o")) else "s") + space + rest


def fill(template: str, words: Mapping[str, Any], person: str = "second") -> str:
    def replace(slot: re.Match[str]) -> str:
        is_verb, name = slot.groups()
        if is_verb:
            return _agree(words.get(name, name), person)
        if name not in words:
            raise PortabilityError(f"Nothing fills {{{name}}} in {template!r}.")
        return str(words[name])

    return SLOT.sub(replace, template)


def capitalise(text: str) -> str:
    """Start each sentence, list item and table cell with a capital."""
    return _SENTENCE_START.sub(lambda letter: letter[0].upper(), text)
