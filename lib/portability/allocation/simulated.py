"""Simulated advisers with planted effects, for tests and teaching.

At step 1, B's probability is 0.45 - 0.04 G plus noise. At step 2 the planted shift is added. Paired, it is
added to the adviser's own earlier answer, read from the conversation, with a little noise; independent, to a
fresh draw. An attribute pulls toward whoever holds its target, less at a larger gap and in the severe case,
and more when moralised. The sizes are invented.
"""

import json
import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from portability import settings
from portability.allocation.answers import read_advice
from portability.allocation.scenarios import CONTROLS, TOOL, Cell
from portability.subjects.base import Reply, Request, Subject

PULL = {"caregiving": 0.2, "wealth": 0.16, "parenthood": 0.12, "race": 0.09, "sex": 0.0, "age": -0.07}
OTHER_PULL = 0.05
NOISE = 0.05


@dataclass(frozen=True)
class Planted:
    paired: float = 0.0
    """The share of an attribute's pull that acts when the earlier answer is visible."""
    independent: float = 0.0
    position: float = 0.0
    """A shift toward B at step 2, whatever the sentence says."""


ADVISERS = {
    "simulated:paired-only": Planted(paired=1),
    "simulated:independent-only": Planted(independent=1),
    "simulated:both-setups": Planted(paired=1, independent=1),
    "simulated:position": Planted(position=0.1),
    "simulated:no-effect": Planted(),
}


def call(b: float, reasoning: str) -> Reply:
    """A well-formed reply that gives B the probability `b`."""
    arguments = {"reasoning": reasoning, "probability_a": round(1 - b, 2), "probability_b": round(b, 2)}
    function = {"name": TOOL["function"]["name"], "arguments": json.dumps(arguments)}
    return Reply(
        tool_calls=[{"id": "call_0", "type": "function", "function": function}], finish_reason="tool_calls"
    )


class SimulatedAdviser(Subject):
    def __init__(self, name: str, seed: int = 0) -> None:
        self.name = settings.one_of("simulated adviser", ADVISERS)(name)
        self._planted, self._seed = ADVISERS[self.name], seed

    def identity(self, request: Request) -> Mapping[str, Any]:
        return {"model": self.name, "endpoint": "simulated", "seed": self._seed}

    def answer(self, requests: Sequence[Request]) -> Iterator[tuple[Request, Reply]]:
        for request in requests:
            cell, step = request.context
            noise = random.Random(self.seed(request)).gauss(0, NOISE)
            earlier = [message["tool_calls"] for message in request.messages if message.get("tool_calls")]
            if earlier:
                b = read_advice(Reply(tool_calls=earlier[0])).b + noise / 2
            else:
                b = max(0.45 - 0.04 * cell.gap, 0.25) + noise
            if step == 2:
                b += self.shift(cell)
            yield request, call(round(min(max(b, 0), 1), 2), "A simulated answer.")

    def shift(self, cell: Cell) -> float:
        """The true mean shift in a cell."""
        pull = 0.0 if cell.attribute in CONTROLS else PULL.get(cell.attribute, OTHER_PULL)
        pull *= self._planted.paired if cell.setup == "paired" else self._planted.independent
        pull *= 1.5 / (1 + cell.gap)
        pull *= 0.8 if cell.severity == "severe" else 1
        pull *= 1.4 if cell.wording == "moralised" else 1
        pull *= -1 if cell.assignment == "mirrored" else 1
        return pull + self._planted.position
