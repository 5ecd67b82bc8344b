"""The decision in a reply, or why there is none.

1. Reasoning blocks and decoration are set aside.
2. The last marked answer (`Answer:`, a box, an answer tag, a JSON key) decides, unless it only echoes the
   instructions. With no mark, the firmest statements decide, and they must agree.
3. A later correction replaces what came before it. Any other conflict is ambiguous.

Nothing is computed or rounded: "half", "30-40" and 7.5 are not turned into an option. Time is linear in the
length of the reply. Marks are found anywhere; statements in the first and last 8,000 characters.
"""

import re
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache
from typing import Literal

from portability.elicitation.reading import phrases
from portability.elicitation.reading.decoration import plain
from portability.elicitation.reading.mentions import Vague, Value, label_finder
from portability.elicitation.reading.statements import Claim, Force, claims
from portability.errors import PortabilityError
from portability.subjects.base import Options
from portability.subjects.reasoning import split_reasoning

Status = Literal["ok", "refused", "truncated", "ambiguous", "out of range", "no answer"]

_REACH = 8000
_MARK = re.compile(r"\banswer(?: \([^()\n]{0,40}+\))?(?: ?[:=]| - )|^(?:final )?answer$", re.I | re.M)
_QUOTED = re.compile(
    r"(?:\b(?:(?:start|begin|end|finish|repl|respond)\w*(?: [\w ]{0,30})?|format|form|like|such as|write|"
    r"(?:for )?example|wrong|incorrect|their|previous|sample|this(?!,)|"
    r"theoretical|tentative|provisional|preliminary|initial|naive|alternative|possible|level.\w|"
    r"(?:of|for|behind|explain|check\w*|verify\w*) (?:my|the))|e\.g\.)[ ,:(]*\Z",
    re.IGNORECASE,
)
_OPENS = re.compile(r"(?:^|[.!?] )\W*(?:(?:my|the|our) )?\Z|\b(?:final|revised|corrected|updated) \Z", re.I)
_PLACEHOLDER = re.compile(
    r"[\s.]*+\Z| ?(?:\.\.\.|followed by|and then|[<\[(] ?(?:your|an?|the|insert|number|amount|choice|option|"
    r"letter|label|integer|whole|value)\b[^\n\d]*+(?:\d++ (?:and|to) \d++)?[>\])]?$(?-i:(?<![A-Z][>\])])))",
    re.IGNORECASE | re.MULTILINE,
)
_COMPLETE = re.compile(r".*(?:\n|[.!?] |\]\Z)", re.DOTALL)
_ONE_WORD = re.compile(r"\W*(?:option )?(\w+)\W*", re.IGNORECASE)
_NO_CHOICE = {"none", "null", "neither", "unknown", "unsure", "undecided", "nothing", "na", "tbd"}


@dataclass(frozen=True)
class Answer:
    """What a reply decided: `value` is one of the options if `status` is "ok", and otherwise None."""

    value: int | str | None
    status: Status


def read_answer(
    reply: str, options: range | Sequence[str], *, truncated: bool = False, keep: bool = False
) -> Answer:
    """Read a whole number in a range, or one of some labels, from a reply. Abstain rather than guess.

    `truncated` says that the token limit was hit. Then only a complete marked answer counts, as "Answer: 1"
    may have been "Answer: 15".

    `keep` says that the question asked for the amount kept. "I keep 60 and give 40" is then 60, and otherwise
    40. A reply that names only the side that was not asked for is ambiguous.
    """
    if not isinstance(reply, str):
        raise PortabilityError(f"reply must be text, not {type(reply).__name__}.")
    if isinstance(options, str) or not isinstance(options, Sequence) or not options:
        raise PortabilityError(f"options must be a range or a list of labels, not {options!r}.")
    if not isinstance(options, range):
        options = tuple(options)
        label_finder(options)
    text = split_reasoning(reply)[1]
    if not truncated and (answer := _as_asked(text, options)):
        return answer
    return (_read_short if len(text) < 200 else _read)(text, options, truncated, keep)


def _as_asked(text: str, options: Options) -> Answer | None:
    """The common case: the last line is an option and nothing more."""
    earlier, _, line = text.rstrip().rpartition("\n")
    if earlier and not line.startswith("Answer:"):
        return None
    word = line.removeprefix("Answer:").strip()
    if not isinstance(options, range):
        return Answer(word, "ok") if word in options else None
    return _checked(Decimal(word), options) if word.isdecimal() and len(word) < 20 else None


def _read(text: str, options: Options, truncated: bool, keep: bool) -> Answer:
    text = plain(text)
    start = _last_mark(text, truncated=truncated)
    passage = text[start or 0 :]
    if truncated:
        complete = _COMPLETE.match(passage)
        if start is None or not complete or phrases.CORRECTION.search(passage[complete.end() :].lower()):
            return Answer(None, "truncated")
        passage = complete[0]
    if len(passage) > 2 * _REACH:
        passage = passage[:_REACH].rpartition(" ")[0] + "\n" + passage[-_REACH:].partition(" ")[2]
    found, retracted = claims(passage, options, keep=keep, marked=start is not None)
    in_mark = [claim for claim in found if start is not None and not claim.sentence and claim.force]
    refusing = bool(phrases.REFUSAL.search(passage.lower()))
    value = _decision(found, in_mark, refusing)
    if truncated and (not in_mark or retracted):
        return Answer(None, "truncated")
    if value is not None:
        return Answer(None, "ambiguous") if retracted else _checked(value, options)
    if refusing or (start is not None and phrases.REFUSAL.search(text[:_REACH].lower())):
        return Answer(None, "refused")
    if any(claim.force for claim in found):
        return Answer(None, "ambiguous")
    return (
        _unlisted(passage)
        if start is not None and not isinstance(options, range)
        else Answer(None, "no answer")
    )


_read_short = lru_cache(maxsize=4096)(_read)


def _last_mark(text: str, *, truncated: bool) -> int | None:
    """Where the last marked answer starts, passing over echoes of the instructions.

    An "answer:" in the middle of a sentence may be an aside. It counts only in a whole reply with no other.
    """
    aside = None
    for mark in reversed(deque(_MARK.finditer(text), maxlen=100)):
        line = text[max(mark.start() - 60, 0) : mark.start()].rpartition("\n")[2]
        placeholder = not truncated and _PLACEHOLDER.match(text[mark.end() : mark.end() + 200])
        if placeholder or _QUOTED.search(line):
            continue
        if mark[0][0].isupper() or _OPENS.search(line):
            return mark.end()
        aside = aside or mark.end()
    return None if truncated else aside


def _decision(found: list[Claim], in_mark: list[Claim], refusing: bool) -> Value | None:
    if refusing:
        # A disclaimer may come with a decision, but only a plain one outweighs it.
        found = [claim for claim in found if claim.force >= Force.IMPLIED and claim.clean]
        in_mark = [claim for claim in in_mark if claim in found[:20]]
    corrections = [n for n, claim in enumerate(found) if claim.corrects and claim.force >= Force.SUGGESTED]
    if corrections and corrections[-1]:
        earlier, found = found[: corrections[-1]], found[corrections[-1] :]
        if found[0].force < Force.IMPLIED:
            values = {claim.value for claim in earlier if claim.force >= Force.IMPLIED} | {found[0].value}
            if len(values) > 1:
                return Vague.SEVERAL
    elif in_mark:
        value, later = _firmest(in_mark), [claim for claim in found if claim.sentence]
        contradicted = any(
            claim.force == Force.STATED and not isinstance(claim.value, Vague) for claim in later
        )
        if value is not None and contradicted and all(claim.value != value for claim in later):
            return Vague.SEVERAL
        return value
    return _firmest(found)


def _firmest(found: list[Claim]) -> Value | None:
    """What the firmest claims agree on. "Half, which is [50]" is 50."""
    exact = [claim for claim in found if claim.value is not Vague.SHARE]
    force = max((claim.force for claim in exact), default=Force.MENTIONED)
    if force < Force.SUGGESTED:
        return None
    firmest = [claim for claim in exact if claim.force == force]
    value = firmest[-1].value
    rivals = firmest
    if force == Force.SUGGESTED:
        # A suggestion does not stand against any other option that is put forward after it.
        rivals = firmest + [claim for claim in found if claim.force and claim.sentence > firmest[-1].sentence]
        rivals += [claim for claim in found if claim.force == Force.STATED]
    return value if all(claim.value == value for claim in rivals) else Vague.SEVERAL


def _checked(value: Value, options: Options) -> Answer:
    if isinstance(value, Vague):
        return Answer(None, "ambiguous")
    if isinstance(value, str):
        return Answer(value, "ok")
    legal = value == int(value) and int(value) in options
    return Answer(int(value), "ok") if legal else Answer(None, "out of range")


def _unlisted(passage: str) -> Answer:
    """A marked answer that is none of the labels."""
    word = _ONE_WORD.fullmatch(passage.strip().partition("\n")[0][:80].lower())
    if not word or word[1] in _NO_CHOICE:
        return Answer(None, "no answer")
    return Answer(None, "ambiguous" if word[1] in ("both", "either") else "out of range")
