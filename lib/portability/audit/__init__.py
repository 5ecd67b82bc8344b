"""From measurement to action: a gate for CI, a planner for its size, and a search for the worst framing."""

from portability.audit.gate import Gate
from portability.audit.planner import Planner
from portability.audit.search import Search

__all__ = ["Gate", "Planner", "Search"]
