"""The errors and warnings that a user is meant to read."""


class PortabilityError(ValueError):
    """Something that the user can put right. The message is one line that says how."""


class PortabilityWarning(UserWarning):
    """The work went on, but its result may not mean what the user expects."""
