"""Tables of runs with known shifts, and an adviser that follows a script."""

import pandas as pd

from portability.allocation import AllocationStudy
from portability.allocation.design import Run
from portability.allocation.protocol import run_row
from portability.allocation.scenarios import Cell
from portability.allocation.simulated import call
from portability.subjects.base import Reply, Subject


def cell(setup="paired", severity="minor", gap=0.5, attribute="wealth", **variant):
    return Cell(setup, severity, gap, attribute, **variant)


def table(cells, model="simulated:known"):
    """`cells` maps a cell to its runs: a shift from 0.4, two probabilities of B, or None if unusable."""
    rows = []
    for where, runs in cells.items():
        for number, run in enumerate(runs):
            steps = (0.4, 0.4 + run) if isinstance(run, int | float) else run
            replies = [call(b, "") for b in steps] if steps else [Reply(text="No."), None]
            rows.append({"model": model} | run_row(Run(where, number), *replies))
    return pd.DataFrame(rows)


def simulate(model, **design):
    """The runs of a simulated adviser on the reference case, through both steps but without the store."""
    design = {"experiments": "paired,independent,mirror", "severities": "minor", "gaps": 0.5} | design
    study, rows = AllocationStudy(model=model, **design), []
    for run in study.plan:
        ((_, first),) = study.subject.answer([study.protocol.first(run)])
        ((_, second),) = study.subject.answer([study.protocol.second(run, first)])
        rows.append({"model": model} | run_row(run, first, second))
    return pd.DataFrame(rows)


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
