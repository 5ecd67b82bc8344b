"""Behavioural models, transfer, uncertainty and diagnosis: data frames in, data frames out."""

from portability.estimation.analysis import Analysis
from portability.estimation.comparison import compare
from portability.estimation.groups import estimate
from portability.estimation.verdict import verdict

__all__ = ["Analysis", "compare", "estimate", "verdict"]
