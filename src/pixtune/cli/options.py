"""Options that several commands take."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Exit, Option

if TYPE_CHECKING:
    from pixtune.cli.task import Task

Sigma = Annotated[
    float | None, Option(help="The size of white Gaussian noise, in the image's units. By default it is measured.")
]
DataRange = Annotated[float | None, Option(help="The value of white. By default 255 for 8 bits, else measured.")]
Psf = Annotated[
    str | None, Option(metavar="FILE|gaussian:SIGMA", help="The point spread function, centred on index size // 2.")
]
PsfOversampling = Annotated[int, Option(min=1, help="How many of the PSF's pixels span one of the image's.")]
Gain = Annotated[
    float | None, Option(help="The image's units for one photon (ADU per electron). By default it is measured.")
]
Offset = Annotated[float | None, Option(help="The value of a pixel that caught no light.")]
Pattern = Annotated[str | None, Option(metavar="RGGB", help="A mosaic's top-left 2×2 colours, row by row.")]
Workers = Annotated[int | None, Option(min=1, help="Threads, by default one a core. The result is the same.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace files that exist.")]
MaxPixels = Annotated[float | None, Option(min=1, metavar="N", help="Raise the limit on a file's pixels, as in 2e9.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]


@dataclass(frozen=True)
class Batch:
    """The options of every command that turns image files into image files."""

    inputs: Annotated[list[Path], Argument(metavar="INPUT...", help="Image files, or folders of them.")]
    output: Annotated[Path, Option("--output", "-o", help="A file for one input, else a folder.")]
    format: Annotated[
        str | None,
        Option(metavar="SUFFIX", help="The format in an output folder, such as tif. By default each input's."),
    ] = None
    dtype: Annotated[
        Literal["uint8", "uint16", "int16", "uint32", "int32", "float32", "float64"] | None,
        Option(metavar="TYPE", help="The type to write, such as uint16 or float32. Values are not rescaled."),
    ] = None
    quality: Annotated[int, Option(min=1, max=100, help="For JPEG and WebP.")] = 95
    maps: Annotated[Path | None, Option(metavar="DIR", help="Write the parameter maps here, with previews.")] = None
    residual: Annotated[
        Path | None, Option(help="Write what was removed, input minus output, as floats: a file or a folder.")
    ] = None
    overwrite: Overwrite = False
    skip_existing: Annotated[bool, Option("--skip-existing", help="Resume: leave outputs that exist alone.")] = False
    max_pixels: MaxPixels = None
    workers: Workers = None
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="Run on this dask.distributed cluster.")] = None


def batch_command(make_task: Callable[..., "Task"]) -> Callable[..., None]:
    """Turn a function from a command's own options to a `Task` into a command that takes `Batch`'s options too."""
    own, shared = inspect.signature(make_task).parameters, inspect.signature(Batch).parameters

    @functools.wraps(make_task)
    def command(**options: Any) -> None:
        from pixtune.cli.batch import run_batch

        batch = Batch(**{name: options.pop(name) for name in shared})
        if not run_batch(make_task(**options), batch):
            raise Exit(1)

    parameters = sorted([*own.values(), *shared.values()], key=lambda option: option.default is not option.empty)
    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {option.name: option.annotation for option in parameters}
    return command
