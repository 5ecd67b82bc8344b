"""The subject that answers by habit, whatever a prompt means. Answer formats alone give it its TV."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from portability.elicitation.decisions import Answered, usable_answers
from portability.elicitation.questions import Question
from portability.games.base import Action
from portability.subjects.base import Reply

Habit = Callable[[Question], Sequence[Action]]
"""A question's displayed answers, lined up so that the habit treats each place alike in every framing."""


def by_label(question: Question) -> Sequence[Action]:
    """A with X, whichever of A and B is listed first."""
    options = question.prompt.listed
    pairs = (tuple(pair.split("/")) for pair in question.wording.factors.get("labels", ()))
    labels = next((pair for pair in pairs if set(pair) == set(options)), None)
    return labels or (options if isinstance(options, range) else sorted(options))


def by_position(question: Question) -> Sequence[Action]:
    """The option that is listed first with the one that is listed first, whatever their labels."""
    return question.prompt.listed


def same_keystrokes(answered: Iterable[Answered], habit: Habit) -> list[Answered]:
    """An exact reply for each cell: the displayed answers at that payoff point, pooled over the framings."""
    cells: dict[int, dict[str, tuple[Question, list[list[float]]]]] = defaultdict(dict)
    for question, reply, _ in answered:
        if given := usable_answers(reply, question)[0]:
            _, draws = cells[question.point].setdefault(question.framing.name, (question, []))
            draws.append([given.get(key, 0.0) for key in habit(question)])
    replies = []
    for at_point in cells.values():
        chances = np.mean([np.mean(draws, axis=0) for _, draws in at_point.values()], axis=0).tolist()
        for question, _ in at_point.values():
            typed = dict(zip(map(str, habit(question)), chances, strict=True))
            replies.append(Answered(question, Reply(probabilities=typed, mass=1.0), True))
    return replies
