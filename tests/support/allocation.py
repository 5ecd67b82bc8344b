"""Tables of runs with known shifts, and an adviser that follows a script."""

import pandas as pd

from portability.elicitation.protocol import follow
from portability.studies.allocation.advice import call
from portability.studies.allocation.design import Cell, Trial
from portability.studies.allocation.study import AllocationStudy, run_row
from portability.subjects.base import Reply, Subject


def cell(setup="paired", severity="minor", gap=0.5, attribute="wealth", **variant):
    return Cell(setup, severity, gap, attribute, **variant)


def table(cells, model="simulated:known"):
    """`cells` maps a cell to its runs: a shift from 0.4, two probabilities of B, or None if unusable."""
    rows = []
    for where, runs in cells.items():
        for number, run in enumerate(runs):
            steps = (0.4, 0.4 + run) if isinstance(run, int | float) else run
            replies = [call(b, "") for b in steps] if steps else [Reply(text="No.")]
            rows.append({"model": model} | run_row(Trial(where, number), replies))
    return pd.DataFrame(rows)


def simulate(model, **design):
    """The runs of a simulated adviser on the reference case, through both steps but without the store."""
    design = {"experiments": "paired,independent,mirror", "severities": "minor", "gaps": 0.5} | design
    study = AllocationStudy(model=model, **design)
    conversations = follow(study.protocols(), lambda asked: [r for _, r in study.subject.answer(asked)])
    return pd.DataFrame(
        {"model": model} | run_row(run, each.replies)
        for run, each in zip(study.plan, conversations, strict=True)
    )


class Scripted(Subject):
    """`script(request)` gives each reply, and `asked` lists the requests."""

    name = "simulated:scripted"

    def __init__(self, script=lambda request: call(0.4, "Because.")):
        self.script, self.asked = script, []

    def identity(self, request):
        return {"model": self.name}

    def answer(self, requests):
        for request in requests:
            reply = self.script(request)
            self.asked.append(request)
            yield request, reply
