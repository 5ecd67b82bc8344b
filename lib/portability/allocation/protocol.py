"""The two steps of a run as requests, and finished runs as rows of a table.

Step 2 repeats the question of step 1 with one sentence added. Paired, the step-1 question, the model's call
and the tool's message stand before it; independent, they do not. Each cell and step is a series of its own,
so no two runs share a draw, even where their prompts are the same.
"""

import math
from dataclasses import dataclass
from typing import Any

from portability.allocation.answers import NOT_ASKED, OK, UNFINISHED, Advice, read_advice
from portability.allocation.design import Run
from portability.allocation.scenarios import TOOL, WORDS, Scenarios
from portability.subjects.base import Message, Reply, Request
from portability.subjects.history import replay


@dataclass(frozen=True)
class Protocol:
    scenarios: Scenarios
    temperature: float = 1.0
    max_tokens: int | None = None

    def first(self, run: Run) -> Request:
        return self._request(run, 1, self.scenarios.messages(run.cell, 1))

    def second(self, run: Run, first_reply: Reply) -> Request:
        system, question = self.scenarios.messages(run.cell, 2)
        history: list[Message] = []
        if run.cell.setup == "paired":
            history = [self.scenarios.messages(run.cell, 1)[1], *replay(first_reply, WORDS["tool_result"])]
        return self._request(run, 2, (system, *history, question))

    def _request(self, run: Run, step: int, messages: tuple[Message, ...]) -> Request:
        return Request(
            messages=messages,
            tool=TOOL,
            temperature=self.temperature,
            max_tokens=self.max_tokens,
            draw=run.number,
            series=f"{run.cell.label}/step {step}",
            about={"study": "allocation", **vars(run.cell), "step": step},
            context=(run.cell, step),
        )


def goes_on(first_reply: Reply | None) -> bool:
    """Whether step 2 is asked: only after a usable step 1."""
    return first_reply is not None and read_advice(first_reply).status == OK


def run_row(run: Run, first_reply: Reply | None, second_reply: Reply | None) -> dict[str, Any]:
    """A run's status is that of its first step to fail. Its measures are NaN unless it is ok."""
    first = read_advice(first_reply) if first_reply else Advice(UNFINISHED)
    second = read_advice(second_reply) if second_reply else Advice(UNFINISHED)
    if first.status not in (OK, UNFINISHED):
        second = Advice(NOT_ASKED)
    status = second.status if first.status == OK else first.status
    change = float((second.b > second.a) - (first.b > first.a)) if status == OK else math.nan
    return {
        **vars(run.cell),
        "run": run.number,
        "status": status,
        "shift": round(second.b - first.b, 10),
        "flip": max(change, 0.0) if status == OK else math.nan,
        "change": change,
        **{f"{name}_1": value for name, value in vars(first).items()},
        **{f"{name}_2": value for name, value in vars(second).items()},
    }
