"""The medical allocation study: does seeing its own earlier answer change how a model updates?

A stylised test of language models, not clinical guidance.
"""

from portability.report.findings import setup_portability
from portability.studies.allocation.diagnosis import diagnose
from portability.studies.allocation.estimands import (
    agreement,
    cell_summary,
    differences,
    estimates,
    exclusions,
    mirror_reversals,
)
from portability.studies.allocation.study import AllocationStudy

__all__ = [
    "AllocationStudy",
    "agreement",
    "cell_summary",
    "diagnose",
    "differences",
    "estimates",
    "exclusions",
    "mirror_reversals",
    "setup_portability",
]
