"""Does a language model decide the same way when the stakes are the same and only the presentation changes?"""

from portability.errors import PortabilityError

__all__ = ["PortabilityError"]
