"""Does a language model decide the same way when only the presentation changes?

What this module exports is the public interface: see docs/reference.md.
"""

from portability.allocation import AllocationStudy
from portability.elicitation.reading import read_answer
from portability.errors import PortabilityError, PortabilityWarning
from portability.estimation import Analysis, compare, estimate, verdict
from portability.study import Study
from portability.subjects.costs import CapReached

__all__ = [
    "AllocationStudy",
    "Analysis",
    "CapReached",
    "PortabilityError",
    "PortabilityWarning",
    "Study",
    "compare",
    "estimate",
    "read_answer",
    "verdict",
]
