"""The `pixtune` command. Its modules import NumPy and Numba only inside functions, so that `--help` is quick."""

from pixtune.cli.app import main

__all__ = ["main"]
