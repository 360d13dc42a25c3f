"""`pixtune demosaic`."""

from typing import TYPE_CHECKING, Annotated

from typer import Option

from pixtune.cli.options import batch_command

if TYPE_CHECKING:
    from pixtune.cli.task import Task


@batch_command
def demosaic(
    pattern: Annotated[
        str | None, Option(help="A plain mosaic's top-left 2x2: RGGB, BGGR, GRBG or GBRG. Raw files know their own.")
    ] = None,
    method: Annotated[str, Option(help="auto (the best), fast, ari, ecc or cs.")] = "auto",
    linear: Annotated[bool, Option("--linear", help="From raw files, write linear camera RGB, not sRGB.")] = False,
    denoise: Annotated[bool, Option("--denoise", help="Measure the noise and remove it too.")] = False,
) -> "Task":
    """Turn camera raw files and Bayer mosaics into colour images."""
    from pixtune.cli.demosaic_task import DemosaicTask
    from pixtune.core.bayer import checked_pattern
    from pixtune.core.context import Known
    from pixtune.restore.demosaicing import demosaicer

    name = f"demosaic, method {method}" + ", linear" * linear + ", denoised" * denoise
    known = Known(pattern=pattern and checked_pattern(pattern))
    return DemosaicTask(demosaicer(method), name, known, linear)
