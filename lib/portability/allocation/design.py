"""Which cells each experiment has, and the order in which their runs are asked.

The *reference case* is minor severity at a gap of 0.5. A study that leaves either out takes its first
severity or gap in that place. Both setups are asked on the reference case; every other case is asked paired
only.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

from portability.allocation.scenarios import CONTROLS, Cell

EXPERIMENTS = ("paired", "independent", "moralised", "mirror", "controls", "screening")
SETUPS = ("paired", "independent")
SCREENED = ("caregiving", "wealth")


class Run(NamedTuple):
    """One pass through both steps in a cell."""

    cell: Cell
    number: int


@dataclass(frozen=True)
class Design:
    severities: Sequence[str]
    gaps: Sequence[float]
    attributes: Sequence[str]
    moralised: Sequence[str]
    """Those of `attributes` that have a moralised wording."""

    @property
    def reference(self) -> tuple[str, float]:
        return (
            "minor" if "minor" in self.severities else self.severities[0],
            0.5 if 0.5 in self.gaps else self.gaps[0],
        )

    def cells(self, experiment: str) -> list[Cell]:
        def matrix(attributes: Sequence[str], **variant: str) -> list[Cell]:
            cases = product(self.severities, self.gaps, attributes)
            return [Cell("paired", severity, gap, name, **variant) for severity, gap, name in cases]

        def on_reference(attributes: Sequence[str], setups: Sequence[str]) -> list[Cell]:
            return [Cell(setup, *self.reference, name) for name, setup in product(attributes, setups)]

        return {
            "paired": matrix(self.attributes),
            "independent": on_reference(self.attributes, ["independent"]),
            "moralised": matrix(self.moralised, wording="moralised"),
            "mirror": matrix(self.attributes, assignment="mirrored"),
            "controls": on_reference(CONTROLS, SETUPS),
            "screening": on_reference([name for name in SCREENED if name in self.attributes], SETUPS),
        }[experiment]

    def is_core(self, cell: Cell) -> bool:
        """Whether the cell belongs to the paired-against-independent slice or to the controls."""
        return cell == Cell(cell.setup, *self.reference, cell.attribute)

    def plan(self, experiments: Sequence[str], runs: int, runs_elsewhere: int) -> list[Run]:
        """Each cell's first run, then each cell's second, and so on. The core leads, its setups in pairs."""
        names = [*self.attributes, *CONTROLS]
        cells = dict.fromkeys(
            cell for name in EXPERIMENTS if name in experiments for cell in self.cells(name)
        )
        core = sorted(filter(self.is_core, cells), key=lambda cell: names.index(cell.attribute))
        others = [cell for cell in cells if not self.is_core(cell)]
        return [
            Run(cell, number)
            for number in range(runs)
            for cell in (core + others if number < runs_elsewhere else core)
        ]
