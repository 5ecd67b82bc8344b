"""Does a language model decide the same way when only the presentation changes?

What this module exports is the public interface: see docs/reference.md.
"""

from portability import _released
from portability.elicitation.reading import read_answer
from portability.errors import BatchPending, CapReached, PortabilityError, PortabilityWarning
from portability.estimation.analysis import Analysis, estimate
from portability.estimation.comparison import compare
from portability.report.verdict import verdict
from portability.studies.allocation.study import AllocationStudy
from portability.studies.games import Study

__all__ = [
    "AllocationStudy",
    "Analysis",
    "BatchPending",
    "CapReached",
    "PortabilityError",
    "PortabilityWarning",
    "Study",
    "compare",
    "estimate",
    "read_answer",
    "verdict",
]

_released.install(Analysis=Analysis, compare=compare, estimate=estimate, verdict=verdict)
