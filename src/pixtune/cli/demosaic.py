"""`pixtune demosaic`."""

from typing import TYPE_CHECKING, Annotated

from typer import Option

from pixtune.cli.options import Pattern, batch_command

if TYPE_CHECKING:
    from pixtune.cli.task import Task


@batch_command
def demosaic(
    pattern: Pattern = None,
    method: Annotated[str, Option(help="auto (the best), fast, ari, ecc or cs.")] = "auto",
    linear: Annotated[bool, Option("--linear", help="From raw files, write linear camera RGB, not sRGB.")] = False,
    denoise: Annotated[bool, Option("--denoise", help="Measure the noise and remove it too.")] = False,
    strength: Annotated[float, Option(min=0, help="With --denoise: below 1 removes less, above 1 more.")] = 1.0,
) -> "Task":
    """Turn camera raw files and Bayer mosaics into colour images."""
    from pixtune.cli.demosaic_task import DemosaicTask
    from pixtune.core.bayer import checked_pattern
    from pixtune.core.context import Known
    from pixtune.core.errors import PixtuneError
    from pixtune.restore.demosaicing import demosaicer
    from pixtune.restore.noisy_mosaics import Denoised

    restorer = demosaicer(method)
    if denoise:
        from pixtune.restore.denoising import denoiser

        restorer = Denoised(restorer, denoiser("fast" if method.lower() == "fast" else "auto", strength))
    elif strength != 1:
        raise PixtuneError("--strength needs --denoise")
    name = f"demosaic, method {method}" + ", linear" * linear + f", denoised at strength {strength:g}" * denoise
    known = Known(pattern=pattern and checked_pattern(pattern))
    return DemosaicTask(restorer, name, known, linear)
