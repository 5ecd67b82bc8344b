"""How firmly a passage puts forward each option that it mentions."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from enum import IntEnum

from portability.elicitation.reading import phrases
from portability.elicitation.reading.mentions import Vague, Value, masked
from portability.subjects.base import Options

_WINDOW = 160
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)\s++|\n\s*+")
_LEAD_IN = re.compile(r":\n\s*+")


class Force(IntEnum):
    MENTIONED = 0
    DOUBTFUL = 1  # put forward, but under a condition, or for the other side of a split
    SUGGESTED = 2  # "40, because ...", "the best choice is A", "... [40] ..."
    IMPLIED = 3  # "I would split it so that the other player gets 40"
    STATED = 4  # "I give 40", "my choice is A"


@dataclass
class Claim:
    value: Value
    force: Force
    sentence: int
    corrects: bool
    """A correction or a final word comes between the mention before and this one."""
    clean: bool
    """What follows shows that it is an amount or a label, and not a count of something else."""


@dataclass(frozen=True)
class _Mention:
    value: Value
    before: str
    after: str

    @property
    def bracketed(self) -> bool:
        return self.before.endswith("[") or self.after.startswith("]")

    @property
    def kept(self) -> bool | None:
        """Whether an amount stays with the speaker, if the words say."""
        if phrases.FOR_EACH.match(self.after):
            return None
        if phrases.FOR_ME.match(self.after):
            return True
        if phrases.FOR_THEM.match(self.after):
            return False
        near = self.before[-70:]
        kept, given = phrases.KEPT.search(near), phrases.GIVEN.search(near)
        if kept and given:
            # "The other player keeps 60" is given, and "give myself 60" is kept.
            return not re.search(r"(?:keep|take|retain)s\W*$", near)
        return True if kept else False if given else None

    @property
    def opens(self) -> bool:
        return bool(phrases.OPENING.fullmatch(self.before) or phrases.OPENING.fullmatch(" " + self.before))

    @property
    def hedged(self) -> bool:
        if phrases.CONDITION.match(self.after) or self.after.endswith("?"):
            return True
        return bool(phrases.HEDGED.search(phrases.CONCLUSION.split(self.before)[-1]))


def _mentions(sentence: str, values: Iterator[Value]) -> list[_Mention]:
    """The mentions of a sentence, less those it turns down. "40 or 50" is one vague mention."""
    spans: list[tuple[int, int, Value]] = []
    for found in re.finditer("§", sentence):
        value, (start, end) = next(values), found.span()
        if spans and start - spans[-1][1] < 50 and phrases.JOINED.fullmatch(sentence, spans[-1][1], start):
            first, last, earlier = spans[-1]
            between, rest = sentence[last:start], sentence[end : end + _WINDOW]
            new_clause = between.strip(" [](") in ("", ",", "and", ", and", "-") and (
                phrases.FOR_ME.match(rest) or phrases.FOR_THEM.match(rest) or phrases.DISCUSSED.match(rest)
            )
            split = re.search(r"and \w", between) and isinstance(value, Decimal | Vague)
            ranked = between == " to " and isinstance(value, str)
            if not (new_clause or split or ranked):
                glossed = Vague.SHARE in (earlier, value) and between.strip() in ("(", "[")
                same = earlier == value and not re.search(r"[-+×x/]", between)
                exact = value if earlier is Vague.SHARE else earlier
                spans[-1] = (first, end, exact if same or glossed else Vague.SEVERAL)
                continue
        spans.append((start, end, value))
    mentions = []
    for start, end, value in spans:
        before = sentence[max(start - _WINDOW, 0) : start]
        if not phrases.REJECTED.search(before[-50:]):
            before = re.sub(r"\bnot (?:\w+ )?§,?(?: but)? ?", "", before)
            mentions.append(_Mention(value, before, sentence[end : end + _WINDOW]))
    return mentions


def _force(mention: _Mention, *, sided: bool, in_split: bool, edge: bool, marked: bool) -> Force:
    """`edge`: the sentence is the first or the last. `marked`: it follows `Answer:`."""
    before, after = mention.before, mention.after
    is_label = isinstance(mention.value, str)
    if not is_label and phrases.COUNTING.match(after):
        return Force.MENTIONED
    discussed = phrases.DISCUSSED.match(after) and not phrases.EXPLAINED.match(after)
    if phrases.STATED.search(before) or phrases.CHOSEN.match(after):
        return Force.STATED
    if marked and phrases.REPORTED.search(before):
        return Force.STATED
    if is_label and phrases.ACTED.search(before) and not discussed:
        return Force.STATED
    if phrases.CORRECTED.search(before) and (phrases.ENDED.match(after) or phrases.PRAISED.match(after)):
        return Force.STATED
    if mention.opens:
        if (marked and (not discussed or phrases.PRAISED.match(after))) or (
            edge and phrases.ENDED.match(after)
        ):
            return Force.STATED
        if phrases.PAUSED.match(after) and not discussed:
            return Force.SUGGESTED if edge else Force.DOUBTFUL
    if is_label and edge and phrases.CONCLUDED.search(before) and phrases.ENDED.match(after):
        return Force.STATED
    if (mention.bracketed or sided) and phrases.INTENDED.search(phrases.REASON.split(before)[-1]):
        return Force.IMPLIED
    if sided and in_split:
        return Force.STATED if marked else Force.SUGGESTED
    if mention.bracketed or phrases.ADVISED.search(before) or phrases.PRAISED.match(after):
        return Force.IMPLIED if marked else Force.SUGGESTED
    return Force.DOUBTFUL if phrases.CONTRAST.match(before) else Force.MENTIONED


def _sides(mentions: list[_Mention], options: Options, *, keep: bool) -> tuple[list[bool | None], bool]:
    """Whether each amount is kept, and whether the sentence deals out amounts with no telling to whom."""
    if not isinstance(options, range):
        return [None] * len(mentions), False
    sides = [mention.kept for mention in mentions]
    values = [mention.value for mention in mentions]
    if len(values) == 1:
        return sides, keep and sides[0] is None and bool(phrases.HANDED.match(mentions[0].after))
    if len(values) != 2 or not isinstance(values[0], Decimal) or not isinstance(values[1], Decimal):
        return sides, False
    if values[0] + values[1] != options[-1] or values[0] == values[1]:
        return sides, False
    first, second = sides
    if first is None and second is None:
        return sides, all(phrases.ASSIGNED.match(mention.after) for mention in mentions)
    if first is None and not phrases.ASSIGNED.match(mentions[0].after):
        return sides, False
    # The two parts of a split: the side of one tells that of the other.
    return [not second if first is None else first, not first if second is None else second], first is second


def _weighed(
    mentions: list[_Mention], options: Options, *, keep: bool, edge: bool, marked: bool
) -> Iterator[tuple[_Mention, Value, Force]]:
    amounts = isinstance(options, range)
    sides, unclear = _sides(mentions, options, keep=keep)
    in_split = True in sides and (False in sides or (keep and marked))
    in_split = in_split and (mentions[0].opens or bool(phrases.REPORTED.search(mentions[0].before)))
    for mention, kept in zip(mentions, sides, strict=True):
        # Someone who accepts names their own share, and names the least that will do.
        accepting = amounts and bool(phrases.ACCEPTING.search(mention.before))
        asked = keep or accepting
        halved = (
            isinstance(options, range)
            and mention.value == options[-1] / 2
            and phrases.FOR_EACH.match(mention.after)
        )
        force = _force(
            mention, sided=kept is asked or bool(halved), in_split=in_split, edge=edge, marked=marked
        )
        value = mention.value
        if force and (mention.hedged or kept is (not asked) or unclear):
            force = Force.DOUBTFUL
        elif force and amounts and not accepting:
            if phrases.BOUNDED.search(mention.before[-20:]) or phrases.OPEN_ENDED.match(mention.after):
                value = Vague.SEVERAL
            elif force < Force.STATED and kept is asked and not _adds_up(value, mentions, options):
                force = Force.DOUBTFUL
        yield mention, value, force


def _adds_up(value: Value, mentions: list[_Mention], options: Options) -> bool:
    """False for "I keep 70 and they get 90", where what they get is not what was given."""
    others = [other.value for other in mentions[:8] if other.value != value and other.kept is not None]
    numbers = [other for other in others if isinstance(other, Decimal)]
    return not numbers or not isinstance(value, Decimal) or any(value + n == options[-1] for n in numbers)


def claims(passage: str, options: Options, *, keep: bool, marked: bool) -> tuple[list[Claim], bool]:
    """Each mention in a passage, weighed, and whether the passage ends by taking its decision back."""
    text, values = masked(passage.strip(), options)
    sentences = [part for part in _SENTENCE_END.split(_LEAD_IN.sub(": ", text)) if part]
    remaining = iter(values)
    found: list[Claim] = []
    correcting = retracted = False
    for index, sentence in enumerate(sentences):
        mentions = _mentions(sentence, remaining)
        edge = index in (0, len(sentences) - 1) or correcting
        for mention, value, force in _weighed(
            mentions, options, keep=keep, edge=edge, marked=marked and not index
        ):
            correcting = correcting or bool(phrases.CORRECTION.search(mention.before.rpartition("§")[2]))
            found.append(Claim(value, force, index, correcting, bool(phrases.PAUSED.match(mention.after))))
            if force >= Force.SUGGESTED:
                correcting = retracted = False
        tail = sentence.rpartition("§")[2]
        correcting = correcting or bool(phrases.CORRECTION.search(tail))
        retracted = retracted or bool(phrases.RETRACTION.search(tail))
    return found, retracted
