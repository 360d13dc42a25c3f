"""Options that name the user's own functions and programs. Nothing else ever brings such code in."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Option

from pixtune.core.errors import PixtuneError

if TYPE_CHECKING:
    from pixtune.model.model import Model

Filters = Annotated[
    list[str] | None,
    Option("--filter", metavar="MODULE:FUNCTION|COMMAND", help="Your own filter again, if the model tunes one."),
]
Features = Annotated[
    list[str] | None, Option("--feature", metavar="MODULE:FUNCTION", help="Your own feature again, if it has one.")
]
Timeout = Annotated[float, Option(metavar="SECONDS", help="The time limit for one call of a command.")]
ProgramFormat = Annotated[Literal["png", "tiff"], Option(help="The format of the files that a command gets.")]


def imported(text: str) -> Any:
    """What `package.module:name` or `path/file.py:name` stands for. The current folder is searched last."""
    from pkgutil import resolve_name

    from pixtune.core.user_code import calling

    module, colon, name = text.rpartition(":")
    if not colon:
        raise PixtuneError(f"{text!r} is neither module:function nor a command with {{input}} and {{output}}")
    with calling(f"cannot import {text}"):
        if not module.endswith(".py"):
            _search(Path.cwd())
            return resolve_name(text)
        from runpy import run_path

        _search(Path(module).resolve().parent)
        found = run_path(module, run_name=Path(module).stem)
        if name not in found:
            raise PixtuneError(f"it defines no {name}")
        return found[name]


def _search(folder: Path) -> None:
    if str(folder) not in sys.path:
        sys.path.append(str(folder))


def is_command(text: str) -> bool:
    return "{" in text


def own_filter(text: str, timeout: float, program_format: str) -> Any:
    """A command as a `Program`, or whatever the text names."""
    from pixtune.filters.program import Program

    return Program(text, timeout, program_format) if is_command(text) else imported(text)


def load_model(
    path: Path, filters: list[str] | None, features: list[str] | None, timeout: float, program_format: str
) -> "Model":
    from pixtune.model.model import load

    own = [own_filter(text, timeout, program_format) for text in filters or ()]
    return load(path, own, features=[imported(text) for text in features or ()])
