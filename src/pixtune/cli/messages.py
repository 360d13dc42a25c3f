"""What the command says on standard error."""

import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from pixtune.core.errors import PixtuneError


def describe(error: Exception) -> str:
    """One line that names the cause. With PIXTUNE_DEBUG set, the error is raised again instead."""
    if os.environ.get("PIXTUNE_DEBUG"):
        raise error
    if isinstance(error, PixtuneError):
        text = str(error)
    elif hasattr(error, "format_message"):  # a mistake in the command line
        text = error.format_message()
    elif isinstance(error, OSError) and error.strerror:
        text = f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    elif isinstance(error, MemoryError):
        text = "there is not enough memory"
    else:
        text = f"unexpected {type(error).__name__}: {error} (PIXTUNE_DEBUG=1 shows where)"
    return " ".join(text.splitlines())


class _Lines(logging.Handler):
    """Looks up `sys.stderr` for each line, since a progress bar replaces it while it is shown."""

    def emit(self, record: logging.LogRecord) -> None:
        prefix = f"{record.levelname.lower()}: " if record.levelno >= logging.WARNING else ""
        print(prefix + record.getMessage(), file=sys.stderr, flush=True)


@contextmanager
def messages_on_stderr() -> Iterator[None]:
    """Show our messages, and not those that libraries log about the files they read."""
    ours, root = logging.getLogger("pixtune"), logging.getLogger()
    lines, silence, level = _Lines(), logging.NullHandler(), ours.level
    ours.addHandler(lines)
    ours.setLevel(logging.INFO)
    root.addHandler(silence)
    try:
        yield
    finally:
        ours.removeHandler(lines)
        ours.setLevel(level)
        root.removeHandler(silence)
