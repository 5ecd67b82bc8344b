"""The gate's rule: from bounds and limits to one of three outcomes.

A measure *fails* if its lower bound is over the limit, *passes* if its upper bound is not, and is otherwise
*inconclusive*. Any one measure can fail a run, so the lower bounds share the 5% (Bonferroni). A pass needs
them all, so the upper bounds need no adjustment.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from portability import settings
from portability.audit.evidence import DIVERGENCE, TV, bounds
from portability.errors import PortabilityError
from portability.estimation.verdict import ALPHA
from portability.settings import setting
from portability.study import Study

if TYPE_CHECKING:
    from portability.estimation import Analysis

PASS, INCONCLUSIVE, FAIL = OUTCOMES = ("pass", "inconclusive", "fail")
_DUST = 1e-9


def worst(outcomes: Iterable[str]) -> str:
    return max(outcomes, key=OUTCOMES.index)


@dataclass(frozen=True, kw_only=True)
class Limited(Study):
    """A study, and the limits that the gate holds it to."""

    max_tv: float = setting(0.2, settings.number(0, 1), "highest TV, or with a baseline its highest rise")
    max_divergence: float = setting(
        0.02, settings.number(0, 1), "highest framing divergence, or with a baseline its highest rise"
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.history:
            raise PortabilityError(
                "The gate takes framings to be independent, and history pairs them. Leave it out."
            )

    @property
    def cases(self) -> list[tuple[str, str]]:
        return [(game, prompting) for game in self.wordings for prompting in self.prompting]

    def judge(self, analysis: "Analysis", baseline: "Analysis | None" = None) -> dict[str, dict[str, Any]]:
        """For each measure of one case: its `estimate`, `floor`, `low`, `high`, `limit` and `outcome`."""
        limits = {TV: self.max_tv, DIVERGENCE: self.max_divergence}
        judged = {}
        for measure, limit in limits.items():
            found = bounds(
                measure, analysis, baseline, below=ALPHA / len(limits) / len(self.cases), above=ALPHA
            )
            outcome = (
                FAIL if found.low > limit + _DUST else PASS if found.high <= limit + _DUST else INCONCLUSIVE
            )
            judged[measure] = found._asdict() | {"limit": limit, "outcome": outcome}
        return judged
