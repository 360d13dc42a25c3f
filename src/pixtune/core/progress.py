"""Progress on standard error."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

Advance = Callable[[float, str], None]
"""Takes the fraction done and a few words on the present state."""


@contextmanager
def progress_bar(shown: bool) -> Iterator[Advance]:
    """A bar in a terminal; elsewhere, as in a log file, a line at each fifth of the way."""
    if not shown:
        yield lambda fraction, state: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    console = Console(stderr=True, markup=False, highlight=False)
    if console.is_terminal or console.is_jupyter:
        columns = BarColumn(), TimeElapsedColumn(), TextColumn("{task.description}", markup=False)
        with Progress(*columns, console=console, transient=True) as bar:
            task = bar.add_task("", total=1)
            yield lambda fraction, state: bar.update(task, completed=fraction, description=state)
        return
    printed = set()

    def print_line(fraction: float, state: str) -> None:
        if int(5 * fraction) not in printed:
            printed.add(int(5 * fraction))
            console.print(f"{fraction:4.0%} {state}", soft_wrap=True)

    yield print_line
