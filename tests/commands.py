"""Running the command in this process."""

import contextlib
import io
from typing import NamedTuple

from pixtune.cli.app import run


class Ran(NamedTuple):
    status: int
    out: str
    lines: list[str]
    """Of standard error."""


def pixtune(*arguments):
    out, err = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        status = run([str(argument) for argument in arguments])
    return Ran(
        status, out.getvalue(), [line for line in err.getvalue().splitlines() if not line.startswith("compiling")]
    )


def succeeds(*arguments):
    ran = pixtune(*arguments)
    assert ran.status == 0, ran.lines
    return ran


def refusal(*arguments):
    """The one line with which a command fails."""
    ran = pixtune(*arguments)
    assert ran.status != 0
    [line] = ran.lines
    assert "unexpected" not in line
    return line


def denoise(source, output, *options):
    """Run the quickest method, and return the output's path."""
    succeeds("denoise", source, "-o", output, "--method", "nlm", *options)
    return output
