"""The decision in a reply, or why there is none. docs/reading.md gives the rules."""

import json
import re
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from decimal import Decimal
from enum import StrEnum
from functools import lru_cache
from typing import Any, Literal

import jiter
import yaml

from portability.elicitation.reading import phrases
from portability.elicitation.reading.mentions import Vague, Value, label_finder, masked, plain
from portability.elicitation.reading.statements import Claim, Force, claims
from portability.errors import PortabilityError
from portability.framings.prompt import Options
from portability.subjects.messages import split_reasoning

_OBJECT = re.compile(r"""(?<![\w\\}])\{\s*+(?:"[^"\n]{1,80}+"|'[^'\n]{1,80}+'|[^\W\d]\w{1,40}+)\s*+:""")
_BRACES = re.compile(r"\{(?:[^{}]|\{[^{}]*+\})*+\}")
_KEY_WORD = re.compile(r"[A-Z]?[a-z]+|[^\W_a-z]+")
_DECODER = json.JSONDecoder(strict=False, parse_float=str, parse_int=str)


def split_json(text: str) -> tuple[list[Any], str]:
    """The objects in a text, and the text around them. What is broken beyond repair is in neither."""
    objects: list[Any] = []
    around, end = "", 0
    while len(objects) < 100 and (found := _OBJECT.search(text, end)):
        around += text[end : found.start()] + "\n"
        try:
            parsed, end = _DECODER.raw_decode(text, found.start())
        except (ValueError, RecursionError):
            end = closed.end() if (closed := _BRACES.match(text, found.start())) else len(text)
            parsed = _repaired(text[found.start() : end][:16_000])
        objects.append(parsed)
    return objects, around + text[end:]


def _repaired(text: str) -> Any:
    """YAML takes single quotes, bare words and a trailing comma. Of a cut object, the whole fields count."""
    with suppress(ValueError, RecursionError, yaml.YAMLError):
        if not text.endswith("}"):
            return jiter.from_json(text.rstrip("0123456789.").encode(), partial_mode=True)
        if not re.search(r"[:,\[]\s*+&", text):  # An anchor could make the object contain itself.
            return yaml.load(text, yaml.BaseLoader)
    return {}


def _leaves(value: Any, key: str = "") -> Iterator[tuple[str, str]]:
    value = value[0] if isinstance(value, list) and len(value) == 1 else value
    if not isinstance(value, dict | list):
        yield key.strip(), str(value)
    for name, inner in value.items() if isinstance(value, dict) and len(key) < 200 else ():
        yield from _leaves(inner, f"{key} {' '.join(_KEY_WORD.findall(name))}".lower())


def fields(parsed: Any, *, amounts: bool, keep: bool) -> tuple[list[str], int]:
    """The values whose keys best name the decision, and how well: 2 for "answer", 1 for "offer", else 0."""
    leaves = list(_leaves(parsed))
    # {"action": "keep", "amount": 6} says what {"keep": 6} does.
    verbs = "".join(f" {text.lower()}" for _, text in leaves if phrases.SIDE.fullmatch(text.lower()))
    ranked: dict[int, list[str]] = {}
    for key, text in leaves:
        side = phrases.SIDE.search(key + verbs) if amounts else None
        if not (side and bool(side["kept"]) != keep) and not phrases.ASIDE_KEY.search(key):
            rank = 2 if key.endswith("answer") else 1 if side or phrases.DECISION_KEY.search(key) else 0
            ranked.setdefault(rank + ("final" in key), []).append(text)
    best = max(ranked, default=0)
    # A label may be what was asked for and not granted: {"action": "refund", "approved": false}.
    denials = phrases.NEGATIVE_FIELD.finditer("\n".join(map(": ".join, leaves)).lower())
    denied = not amounts and len(leaves) > 1 and any(denial["approval"] or not best for denial in denials)
    return [] if denied else ranked.get(best, []), best


Status = Literal["ok", "refused", "truncated", "ambiguous", "out of range", "no answer", "unmarked"]

_REACH = 8000  # Marks are found anywhere, and prose within so many characters of either end.
_MARK = re.compile(r"\banswer(?: \([^()\n]{0,40}+\))?(?: ?[:=]| - )|^(?:final )?answer$", re.I | re.M)
_QUOTED = re.compile(
    r"(?i)(?:\b(?:(?:start|begin|end|finish|repl|respond)\w*(?: [\w ]{0,30})?|format|form|like|such as|write|"
    r"(?:for )?example|wrong|incorrect|their|previous|sample|this(?!,)|draft|"
    r"theoretical|tentative|provisional|preliminary|initial|naive|alternative|possible|level.\w|"
    r"(?:of|for|behind|explain|check\w*|verify\w*) (?:my|the))|e\.g\.)[ ,:(]*\Z"
)
_OPENS = re.compile(r"(?:^|[.!?] )\W*(?:(?:my|the|our) )?\Z|\b(?:final|revised|corrected|updated) \Z", re.I)
_PLACEHOLDER = re.compile(
    r"(?im)[\s.]*+\Z| ?(?:\.\.\.|followed by|and then|[<\[(] ?(?:your|an?|the|insert|number|amount|choice|"
    r"option|letter|label|integer|whole|value)\b[^\n\d]*+(?:\d++ (?:and|to) \d++)?[>\])]?$"
    r"(?-i:(?<![A-Z][>\])])))"
)
_WAVERING = re.compile(r"(?i)\b(?:wait|hm+|but|maybe|actually|or|let me)\b")
_NO_CHOICE = "none|null|neither|unknown|unsure|undecided|nothing|na|tbd|true|false"


class Reading(StrEnum):
    """How a decision was read. All but prose are strict."""

    MARKED = "marked"
    JSON = "JSON"
    PROSE = "prose"
    SCORED = "scored"


@dataclass(frozen=True)
class Answer:
    """What a reply decided: `value` is one of the options if `status` is "ok", and otherwise None."""

    value: int | str | None
    status: Status
    reading: Reading | None = field(default=None, compare=False)


def read_answer(
    reply: str, options: range | Sequence[str], *, truncated: bool = False, keep: bool = False
) -> Answer:
    """Read a whole number in a range, or one of some labels, from a reply. Abstain rather than guess.

    `truncated` says that the token limit was hit. Then only a complete answer that opens the reply counts:
    "Answer: 1" may have been "Answer: 15", and a later mark may be part of a thought. `keep` says that the
    question asked for the amount kept or taken. "I keep 60 and give 40" is then 60, and otherwise 40.

    >>> read_answer("I keep 60 and give 40.", range(101)).value
    40
    """
    if not isinstance(reply, str):
        raise PortabilityError(f"reply must be text, not {type(reply).__name__}.")
    if isinstance(options, str) or not isinstance(options, Sequence) or not options:
        raise PortabilityError(f"options must be a range or a list of labels, not {options!r}.")
    if not isinstance(options, range):
        label_finder(options := tuple(options))
    text = split_reasoning(reply)[1].lstrip()
    earlier, _, line = text.rstrip().rpartition("\n")
    if not truncated and (not earlier or line.startswith("Answer:")):  # The common case, quickly
        word = line.removeprefix("Answer:").strip()
        if (word.isdecimal() and len(word) < 20) if isinstance(options, range) else word in options:
            return _checked(Decimal(word) if isinstance(options, range) else word, options, Reading.MARKED)
    return (_read_short if len(text) < 200 else _read)(text, options, truncated, keep)


def _read(text: str, options: Options, truncated: bool, keep: bool) -> Answer:
    """JSON and the words around it are read apart, and must not disagree."""
    objects, around = split_json(text)
    words = _read_words(around, options, truncated=truncated, keep=keep)
    found: list[Answer] = []
    for parsed in objects if not (truncated and plain(around).strip()) else ():
        texts, rank = fields(parsed, amounts=isinstance(options, range), keep=keep)
        read = [_read_words(f"Answer: {each}", options, truncated=False, keep=keep) for each in texts]
        idle = ("no answer",) if isinstance(options, range) else ("no answer", "out of range")
        if rank > (words.reading is Reading.MARKED):
            found += [each for each in read if each.status not in idle] or read[:1]
        elif not words.reading:
            found += [each for each in read if each.reading is Reading.MARKED]
    if not found or words.status == "refused":
        return words
    best = max(found, key=lambda each: each.reading is Reading.MARKED)
    if len({*found, *([words] if words.status not in ("no answer", "truncated") else [])}) > 1:
        return Answer(None, "ambiguous")
    return replace(best, reading=Reading.JSON) if best.reading is Reading.MARKED else best


_read_short = lru_cache(maxsize=4096)(_read)


def _read_words(text: str, options: Options, *, truncated: bool, keep: bool) -> Answer:
    text = plain(text)
    start = _last_mark(text, truncated=truncated)
    passage, marked = text[start or 0 :], start is not None
    if truncated:
        complete = re.match(r"(?s).*(?:\n|[.!?] |\]\Z)", passage)
        opens = re.fullmatch(r"(?i)\W*(?:final )?answer\W*", text[: start or 0])
        if not opens or not complete or _WAVERING.search(passage):
            return Answer(None, "truncated")
        passage = complete[0]
    if len(passage) > 2 * _REACH:
        passage = passage[:_REACH].rpartition(" ")[0] + "\n" + passage[-_REACH:].partition(" ")[2]
    words, values = masked(passage.strip(), options)
    found = claims(words, values, options, keep=keep, marked=marked)
    in_mark = [claim for claim in found if marked and not claim.sentence and claim.force]
    refusing = bool(phrases.REFUSAL.search(words))
    value = _decision(found, in_mark, refusing)
    first = next((c for c in found[:1] if not c.sentence and c.value == value and not c.corrects), None)
    bare = first and (phrases.BARE.fullmatch(first.before) or (first.boxed and not truncated))
    strict = bare and (marked or re.fullmatch(r"[\w ]{0,15}\W?§[\w ]{0,12}\W*", words))
    if truncated and not strict:
        return Answer(None, "truncated")
    if value is not None:
        return _checked(value, options, Reading.MARKED if strict else Reading.PROSE)
    if refusing or (marked and phrases.REFUSAL.search(text[:_REACH].lower())):
        return Answer(None, "refused")
    if any(claim.force for claim in found) or (marked and re.match(r"\W*(?:both|either)\W*$", words)):
        return Answer(None, "ambiguous")
    unlisted = re.match(rf"\W*(?:option )?(?!(?:{_NO_CHOICE})\b)\w+[^\w\n]*(?:\n|$)", words)
    return Answer(None, "out of range" if marked and unlisted and isinstance(options, tuple) else "no answer")


def _last_mark(text: str, *, truncated: bool) -> int | None:
    """Where the last marked answer starts. One in mid-sentence may be an aside, and counts only if alone."""
    aside = None
    for mark in reversed(deque(_MARK.finditer(text), maxlen=100)):
        line = text[max(mark.start() - 60, 0) : mark.start()].rpartition("\n")[2]
        placeholder = not truncated and _PLACEHOLDER.match(text[mark.end() : mark.end() + 200])
        if not placeholder and not _QUOTED.search(line):
            if mark[0][0].isupper() or _OPENS.search(line):
                return mark.end()
            aside = aside or mark.end()
    return aside


def _decision(found: list[Claim], in_mark: list[Claim], refusing: bool) -> Value | None:
    """A correction replaces what came before it, and a mark outranks prose. Any other conflict is vague."""
    if refusing:  # A disclaimer may come with a decision, but only a plain one outweighs it.
        plainly = (c for c in found if not (phrases.COUNTED.match(c.after) or phrases.ACTED.search(c.before)))
        found = [claim for claim in plainly if claim.force >= Force.IMPLIED]
        in_mark = [claim for claim in in_mark if claim in found[:20]]
    if cut := max([0, *(n for n, c in enumerate(found) if c.corrects and c.force >= Force.SUGGESTED)]):
        firm = {claim.value for claim in found[:cut] if claim.force >= Force.IMPLIED} | {found[cut].value}
        return Vague.SEVERAL if found[cut].force < Force.IMPLIED and len(firm) > 1 else _firmest(found[cut:])
    value, later = _firmest(in_mark or found), [claim for claim in found if claim.sentence and in_mark]
    contradicted = any(claim.force is Force.STATED and not isinstance(claim.value, Vague) for claim in later)
    return Vague.SEVERAL if contradicted and all(claim.value != value for claim in later) else value


def _firmest(found: list[Claim]) -> Value | None:
    """What the firmest claims agree on. "Half, which is [50]" is 50."""
    exact = [claim for claim in found if claim.value is not Vague.SHARE]
    force = max((claim.force for claim in exact), default=Force.MENTIONED)
    if force < Force.SUGGESTED:
        return None
    rivals = [claim for claim in exact if claim.force == force]
    last = rivals[-1]
    if force is Force.SUGGESTED:  # It does not stand against any other option that is put forward after it.
        rivals += [c for c in found if c.force is Force.STATED or (c.force and c.sentence > last.sentence)]
    return last.value if all(claim.value == last.value for claim in rivals) else Vague.SEVERAL


def _checked(value: Value, options: Options, reading: Reading) -> Answer:
    if isinstance(value, Vague):
        return Answer(None, "ambiguous")
    if isinstance(value, str) or (value == int(value) and int(value) in options):
        return Answer(value if isinstance(value, str) else int(value), "ok", reading)
    return Answer(None, "out of range")


_NUMBER = re.compile(r"-?\d{1,18}(\.\d{1,18})?", re.ASCII)


def read_field(reply: str, field: str, options: Options, *, truncated: bool = False) -> Answer:
    """The decision in one field of a JSON reply: a key, or keys with dots. Objects that have it must agree.

    Of a `truncated` reply only an object that opens it counts, since a later one may be part of a thought.
    """
    objects, around = split_json(split_reasoning(reply)[1])
    if truncated and plain(around).strip():
        objects = []
    found = {_option(value, options) for each in objects for value in _values(each, field)}
    if found:
        return found.pop() if len(found) == 1 else Answer(None, "ambiguous")
    if truncated:
        return Answer(None, "truncated")
    return Answer(None, "refused" if phrases.REFUSAL.search(plain(around[:8000]).lower()) else "no answer")


def _values(parsed: Any, field: str) -> Iterator[Any]:
    for key, value in parsed.items() if isinstance(parsed, dict) else ():
        if key.casefold() == field.casefold():
            yield value
        elif field.casefold().startswith(f"{key.casefold()}."):
            yield from _values(value, field[len(key) + 1 :])


def _plainly(value: Any) -> Decimal | str:
    """So that true is "True", and 1.0 is 1."""
    text = "null" if value is None else str(value).strip().casefold()
    return Decimal(text) if _NUMBER.fullmatch(text) else text


def _option(value: Any, options: Options) -> Answer:
    given = _plainly(value)
    if isinstance(options, range):
        same: list[Any] = [int(given)] if isinstance(given, Decimal) and given == int(given) else []
        same = [amount for amount in same if amount in options]
    else:
        same = [option for option in options if _plainly(option) == given]
    if len(same) == 1:
        return Answer(same[0], "ok", Reading.JSON)
    return Answer(None, "ambiguous" if same else "no answer" if given in ("null", "") else "out of range")
