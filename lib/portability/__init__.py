"""Does a language model decide the same way when only the presentation changes?"""

from portability.elicitation.reading import read_answer
from portability.errors import PortabilityError, PortabilityWarning
from portability.study import Study

__all__ = ["PortabilityError", "PortabilityWarning", "Study", "read_answer"]
