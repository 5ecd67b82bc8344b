"""The errors and warnings that a user is meant to read."""

import warnings


class PortabilityError(ValueError):
    """Something that the user can put right. The message is one line that says how."""


class Unanswered(PortabilityError):
    """Some requests failed for reasons of their own, and all the others were answered."""


class CapReached(PortabilityError):
    """A study stopped at `max_cost` or `max_calls`. Every reply so far is stored."""


class BatchPending(PortabilityError):
    """Replies are on their way in a batch. The same command, or the same call in Python, collects them."""


class OneFraming(PortabilityError):
    """The table holds a single framing."""


class TooFewAnswers(PortabilityError):
    """The table is sound, but too little of it is usable."""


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
