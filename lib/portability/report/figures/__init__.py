"""One function a figure, and one theme. Each function returns a matplotlib figure."""

from portability.report.figures.allocation import shift_and_flip
from portability.report.figures.audit import probe, remedies
from portability.report.figures.diagnosis import (
    by_sources,
    factor_effects,
    responsiveness,
    transfer_matrix,
    unusable,
)
from portability.report.figures.games import preferences, two_answers
from portability.report.figures.theme import new_figure
from portability.report.figures.transfer import by_model, headline, targets, tv_and_floor
from portability.report.figures.validation import calibration, convergence, coverage

__all__ = [
    "by_model",
    "by_sources",
    "calibration",
    "convergence",
    "coverage",
    "factor_effects",
    "headline",
    "new_figure",
    "preferences",
    "probe",
    "remedies",
    "responsiveness",
    "shift_and_flip",
    "targets",
    "transfer_matrix",
    "tv_and_floor",
    "two_answers",
    "unusable",
]
