"""The errors and warnings that a user is meant to read."""

import warnings


class PortabilityError(ValueError):
    """Something that the user can put right. The message is one line that says how."""


class PortabilityWarning(UserWarning):
    """The work went on, but its result may not mean what the user expects."""


def warn(message: str) -> None:
    warnings.warn(message, PortabilityWarning, stacklevel=3)


class Once(set[str]):
    """Warns of each topic the first time only."""

    def warn(self, topic: str, message: str) -> None:
        if topic not in self:
            self.add(topic)
            warn(message)
