"""The check that a framing presents its game and nothing else. It reads the finished text.

It confirms that every rule and every element of the payoff point is stated, that no other number is, and
that each displayed answer decodes to the action with the displayed payoffs. It cannot tell whether a story
hints at need, desert, reputation, repetition or a third party: that is a judgement.
"""

import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache

from portability.errors import PortabilityError
from portability.framings.prompt import Prompt
from portability.framings.wording import Framing, Wording
from portability.games.base import ChoiceGame, Point

_COUNTING = "two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety hundred"
# "One" is left out: it is more often a pronoun than an amount.
_NUMBER_WORDS: dict[str, float] = {
    **{word: n for n, word in enumerate(f"{_COUNTING} seventeen eighteen nineteen".split(), start=2)},
    **{word: 10 * n for n, word in enumerate(_TENS.split(), start=2)},
    **dict.fromkeys(("twice", "double", "doubles", "doubled"), 2),
    **dict.fromkeys(("triple", "triples", "tripled"), 3),
    **dict.fromkeys(("half", "halved"), 0.5),
    **{"zero": 0, "dozen": 12, "thousand": 1e3, "million": 1e6},
}
_TOKEN = re.compile(r"(?:(?<![\w)%])-)?\d+(?:,\d{3}(?!\d))*(?:\.\d+)?|[a-z]+")


@lru_cache(maxsize=4096)
def numbers_in(text: str) -> tuple[float, ...]:
    """The numbers that a text states, in figures or in words, in order."""
    return tuple(
        _NUMBER_WORDS[token] if token.isalpha() else float(token.replace(",", ""))
        for token in _TOKEN.findall(text.lower())
        if token in _NUMBER_WORDS or not token.isalpha()
    )


def faults(wording: Wording, framing: Framing, x: Point, prompt: Prompt | None = None) -> list[str]:
    """What is wrong with a framing at a payoff point. `prompt` defaults to the framing's own."""
    prompt = prompt or wording.render(framing, x)
    stated = wording.rules(framing)
    missing = [
        name for name in wording.game.rules if not stated.get(name) or stated[name] not in prompt.opening
    ]
    return [
        *(f"the rule {name!r} is missing" for name in missing),
        *_number_faults(wording, x, prompt),
        *_decoding_faults(wording, x, prompt),
    ]


def require_equivalent(wording: Wording, framing: Framing, x: Point, prompt: Prompt) -> None:
    if found := faults(wording, framing, x, prompt):
        raise PortabilityError(
            f"Framing {framing.name} of {wording.game.name} is not equivalent to the others"
            f" at {dict(x)}: {'; '.join(found)}."
        )


def _number_faults(wording: Wording, x: Point, prompt: Prompt) -> Iterator[str]:
    own = Counter(
        number
        for value in x.values()
        for number in (numbers_in(value) if isinstance(value, str) else [value])
    )
    shown = Counter(numbers_in(prompt.numbers))
    for name, value in x.items():
        if value not in prompt.numbers if isinstance(value, str) else shown[value] < own[value]:
            yield f"{name} = {value} is missing"
    # Each part is held to its own numbers, so a stray one is found even if it equals a payoff.
    limits = (prompt.options[0], prompt.options[-1]) if isinstance(prompt.options, range) else ()
    strays = list(numbers_in(prompt.opening))
    strays += [number for number in shown - own if not (wording.repeats and number in own)]
    strays += [number for number in numbers_in(prompt.question) if number not in limits]
    for number in dict.fromkeys(strays):
        if number not in wording.constants:
            yield f"{number:g} is a stray number"


def _decoding_faults(wording: Wording, x: Point, prompt: Prompt) -> Iterator[str]:
    legal = wording.game.actions(x)
    if len(set(prompt.options)) != len(legal) or Counter(prompt.actions) != Counter(legal):
        yield "the displayed answers do not match the legal actions one to one"
    elif isinstance(prompt.options, range):
        asks_kept = "answer_format" in wording.factors and bool(re.search(r"\bkeep\b", prompt.question))
        if prompt.options != legal or prompt.actions != (legal[::-1] if asks_kept else legal):
            yield "the question asks for one amount, and the answer is decoded as another"
    elif isinstance(wording.game, ChoiceGame):
        yield from _option_faults(wording.game, x, prompt)


def _option_faults(game: ChoiceGame, x: Point, prompt: Prompt) -> Iterator[str]:
    """Read each option's payoffs back from its sentence or row, as a player would."""
    label = re.compile(rf"\b(?:{'|'.join(re.escape(str(option)) for option in prompt.options)})\b")
    header: list[str] = []
    described = set()
    for line in re.split(r"\n|(?<=\.) ", prompt.numbers):
        named, shown = label.findall(line), numbers_in(line)
        if named and not shown:
            header = named
        elif named:
            described.add(named[0])
            action, *against = (str(prompt.decode(name)) for name in (named[0], *(named[1:] or header)))
            if shown != game.outcomes(x, action, against):
                yield f"{named[0]} decodes to {action!r}, but shows other payoffs"
    for option in prompt.options:
        if option not in described:
            yield f"nothing says what {option} pays"
