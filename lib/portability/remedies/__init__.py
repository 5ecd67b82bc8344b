"""What helps when decisions depend on the framing, and whether the subject understood the rules."""

from portability.remedies.comparison import compare_remedies, comprehension, probe_findings, remedy_findings
from portability.remedies.study import RemedyStudy

__all__ = ["RemedyStudy", "compare_remedies", "comprehension", "probe_findings", "remedy_findings"]
