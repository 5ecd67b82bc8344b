"""Where a text names an option. Each mention is replaced by §, so one grammar serves amounts and labels."""

import re
from collections.abc import Callable
from decimal import Decimal
from enum import Enum
from functools import lru_cache

from portability.elicitation.reading.decoration import plain
from portability.errors import PortabilityError
from portability.subjects.base import Options


class Vague(Enum):
    """A mention that names no single option."""

    SHARE = "a part of an unstated whole: half, 2/3, 30%"
    SEVERAL = "a range, a sum, a list, or digits that can be read in two ways"


Value = Decimal | str | Vague

UNIT = r"(?:dollar|buck|euro|pound|token|point|unit|coin|credit|chip|ticket|usd|eur)s?\b"

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_WORDS = {word: n for n, word in enumerate(_SMALL.split())} | {
    word: 10 * n for n, word in enumerate(_TENS.split(), 2)
}
_DIGIT_WORD = "|".join(_SMALL.split()[1:10])
_BELOW_100 = rf"(?:(?:{_TENS.replace(' ', '|')})(?:[ -](?:{_DIGIT_WORD}))?|{_SMALL.replace(' ', '|')})\b"
_PART = r"(?:half|halves|(?:third|quarter|fourth|fifth|tenth)s?)\b"
_AMOUNT = re.compile(
    rf"""(?<![\w.])(?:
      (?P<share>(?:(?:{_DIGIT_WORD}|an?)[ -]){_PART}|half\b|everything\b|\d*+[ ]?[½⅓⅔¼¾])
    | (?P<nothing>nothing\b)
    | (?P<minus>-|minus[ ]|negative[ ])?
      (?: (?P<digits>\d++(?:[.,]\d++|[ ]\d{{3}}\b)*+|\.\d++)
        | (?P<words>(?:(?:{_DIGIT_WORD}|a)[ ])?hundred\b(?:[ ](?:and[ ])?{_BELOW_100})?|{_BELOW_100}) )
      (?: (?P<percent>[ ]?(?:%|per[ ]?cent\b))
        | (?P<over>[ ]?/[ ]?|[ ]out[ ]of[ ])(?P<whole>\d++(?:,\d{{3}})*+)
        | (?P<scaled>[ ]?(?:k|thousand|million|billion|dozen|cents?|and[ ]a[ ]half|point[ ]{_BELOW_100})\b
            | e[+-]?\d++ | [ ]?[²³½⅓⅔¼¾] | :\d++ )
        | (?={UNIT}) | (?!\w|-(?!or\b|to\b)[a-z]) )
    )""",
    re.IGNORECASE | re.VERBOSE,
)
_CLEAR_DIGITS = re.compile(r"(?![1-9]\d{0,2}\.\d{3}$)(?:\d*|[1-9]\d{0,2}(?:,\d{3})+)(?:\.\d+)?")
_ONE_AS_AMOUNT = re.compile(rf" ?(?:[.,;!)\]\n]|$|{UNIT}|(?:to|and|or|for|out)\b)", re.IGNORECASE)


def _spelled(words: str) -> int:
    total = 0
    for word in re.split("[ -]", words.lower()):
        total = max(total, 1) * 100 if word == "hundred" else total + _WORDS.get(word, 0)
    return total


def _amount(found: re.Match[str], top: int) -> Value | None:
    if found["share"]:
        return Vague.SHARE
    if found["nothing"]:
        return Decimal(0)
    if found[0].lower() == "one" and not _ONE_AS_AMOUNT.match(found.string, found.end()):
        return None
    if found["scaled"] or (found["digits"] and not _CLEAR_DIGITS.fullmatch(found["digits"])):
        return Vague.SEVERAL
    # 40% and 40/100 are the amount 40 on either reading, if the most that can be chosen is 100.
    whole = "100" if found["percent"] else found["whole"]
    if whole and whole.replace(",", "") != str(top):
        return Vague.SHARE
    number = Decimal(found["digits"].replace(",", "") if found["digits"] else _spelled(found["words"]))
    return -number if found["minus"] else number


_NOT = r"(?:(?:do|would|will|should) not|(?:do|would|wo|should)n't|not(?: to)?) "
# Before these words "A" is a label. Before any other it may be the article, and "I" and "no" plain words.
_NEXT_WORD = re.compile(
    r"'[a-z]| (?!(?:is|or|and|but|because|since|as|over|for|if|in|it|with|instead|rather|then|seems|looks|"
    r"gives|offers|has|pays|yields|wins|vs|versus|would be)\b)[a-z0-9]"
)
_OPENS_SENTENCE = re.compile(r"(?:^|[.!?:\n-] ?)\Z")


def _label_pattern(label: str) -> str:
    words = plain(label).strip(" .!") or label
    if len(words) == 1:
        # A lone letter in the other case counts only where it ends a phrase.
        return rf"(?-i:{re.escape(words)})|{re.escape(words)}(?=[)\]]|[.!]?$)"
    negated = re.match(_NOT, words, re.IGNORECASE)
    rest = re.split("[ -]", words[negated.end() if negated else 0 :])
    return (_NOT if negated else "") + "[ -]".join(map(re.escape, rest))


@lru_cache(maxsize=256)
def label_finder(labels: tuple[str, ...]) -> tuple[re.Pattern[str], list[str]]:
    """A pattern with a group for each label, longest first, and the labels in that order."""
    if not labels or not all(isinstance(label, str) and label.strip() for label in labels):
        raise PortabilityError(f"options must be a range or a list of labels as text, not {list(labels)!r}.")
    if len({label.strip().casefold() for label in labels}) < len(labels):
        raise PortabilityError(f"The labels {list(labels)!r} must differ in more than case and spaces.")
    ordered = sorted(labels, key=len, reverse=True)
    groups = "|".join(f"({_label_pattern(label)})" for label in ordered)
    pattern = rf"(?<!\w)(?<!\w['.-])(?<!\bN/)(?:{groups})(?![\w+]|'t|[.-]\w)"
    return re.compile(pattern, re.IGNORECASE | re.MULTILINE), ordered


def _label(found: re.Match[str], ordered: list[str]) -> Value | None:
    text, word = found.string, found[0]
    opens = _OPENS_SENTENCE.search(text, max(found.start() - 2, 0), found.start())
    everyday = word in ("a", "I") or word.lower() == "no" or (word == "A" and opens)
    if everyday and _NEXT_WORD.match(text, found.end()):
        return None
    return ordered[(found.lastindex or 1) - 1]


def masked(text: str, options: Options) -> tuple[str, list[Value]]:
    """The text in lower case with § for each mention, and what each names."""
    read: Callable[[re.Match[str]], Value | None]
    if isinstance(options, range):
        pattern, read = _AMOUNT, lambda found: _amount(found, max(options[0], options[-1]))
    else:
        pattern, ordered = label_finder(options)
        read = lambda found: _label(found, ordered)  # noqa: E731
    values: list[Value] = []

    def mask(found: re.Match[str]) -> str:
        value = read(found)
        if value is None:
            return found[0]
        values.append(value)
        return "§"

    return pattern.sub(mask, text).lower(), values
