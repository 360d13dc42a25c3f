"""The table of commands, and the way out of the process."""

import gc
import logging
import signal
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Annotated

import typer

import pixtune
from pixtune.cli.compiling import announcing_compilation
from pixtune.cli.messages import describe, messages_on_stderr

COMMANDS = ("demo", "denoise", "demosaic", "deblur", "noise", "train", "train_prior", "apply", "evaluate", "compare")
"""Each is a function in the module of the same name."""


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"pixtune {pixtune.__version__}")
        raise typer.Exit


def _pixtune(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Denoise, demosaic and deblur with classical filters whose parameters are learned per pixel."""


def _app() -> typer.Typer:
    app = typer.Typer(
        callback=_pixtune,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for name in COMMANDS:
        app.command()(announcing_compilation(getattr(import_module(f"pixtune.cli.{name}"), name)))
    return app


def run(arguments: Sequence[str]) -> int:
    """Run a command line in this process and return its exit status."""
    with messages_on_stderr():
        try:
            return _app()(list(arguments) or ["--help"], prog_name="pixtune", standalone_mode=False) or 0
        except Exception as error:
            logging.getLogger("pixtune").error(describe(error))
            return getattr(error, "exit_code", 1)


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # unwind as for Ctrl-C, which removes partial files
    logging.captureWarnings(not sys.warnoptions)  # libraries' warnings are not for our users
    gc.set_threshold(50_000)  # collecting during imports and at exit is a sixth of a short run
    status = run(sys.argv[1:])
    gc.freeze()
    sys.exit(status)
