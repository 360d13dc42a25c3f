"""The error that users see."""


class PixtuneError(ValueError):
    """A mistake in what the user gave us. Its message is one line that names the cause."""
