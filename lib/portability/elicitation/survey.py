"""Put questions about games to a subject, and turn its replies into decisions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

from portability.elicitation.decisions import decision_table
from portability.elicitation.interview import Interview
from portability.elicitation.questions import Question, after
from portability.framings.wording import Framing
from portability.subjects.base import Reply, Request

Answered = list[tuple[Question, Reply]]


@dataclass(frozen=True)
class Survey:
    interview: Interview
    ask: bool = True
    """If false nothing is asked, and questions with no stored reply are left out."""

    def request(self, question: Question) -> Request:
        return question.request(self.interview.temperature, self.interview.max_tokens)

    def is_exact(self, question: Question) -> bool:
        return self.interview.subject.is_exact(self.request(question))

    def with_draws(self, first: Sequence[Question], draws: int) -> list[Question]:
        """`first`, and then the further draws of those questions whose answers are sampled."""
        sampled = [question for question in first if not self.is_exact(question)]
        return [*first, *(replace(question, draw=draw) for draw in range(1, draws) for question in sampled)]

    def replies(self, questions: Sequence[Question]) -> Answered:
        requests = [self.request(question) for question in questions]
        replies = self.interview.ask(requests) if self.ask else self.interview.stored(requests)
        return [(question, reply) for question, reply in zip(questions, replies, strict=True) if reply]

    def with_history(self, questions: Sequence[Question]) -> Answered:
        """The replies to each question alone, and again after an answer at another payoff point."""
        answered = self.replies(questions)
        alone = [
            (replace(q, framing=Framing(q.framing.name, {**q.framing.levels, "history": "none"})), reply)
            for q, reply in answered
        ]
        return alone + self.replies(follow_ups(questions, answered))

    def decisions(self, answered: Answered) -> pd.DataFrame:
        kinds = {question.prompting: question for question, _ in answered}
        exact = {prompting: self.is_exact(question) for prompting, question in kinds.items()}
        name = self.interview.subject.name
        return decision_table(name, ((q, reply, exact[q.prompting]) for q, reply in answered))


def follow_ups(planned: Sequence[Question], answered: Answered) -> list[Question]:
    """Each question again, after the answer at the point before its own (for the first point, the second)."""
    points: dict[str, dict[int, None]] = {}
    for question in planned:
        points.setdefault(question.wording.game.name, {})[question.point] = None
    previous = {
        (game, point): earlier
        for game, order in points.items()
        for point, earlier in zip(order, [list(order)[1], *order], strict=False)
    }
    found = {(q.wording, q.framing, q.prompting, q.draw, q.point): (q, reply) for q, reply in answered}
    return [
        after(q, *earlier)
        for q in planned
        if (
            earlier := found.get(
                (q.wording, q.framing, q.prompting, q.draw, previous[q.wording.game.name, q.point])
            )
        )
    ]
