"""`pixtune denoise`."""

from typing import TYPE_CHECKING, Annotated

from typer import Option

from pixtune.cli.options import DataRange, Sigma, batch_command

if TYPE_CHECKING:
    from pixtune.cli.task import Task


@batch_command
def denoise(
    method: Annotated[str, Option(help="auto (the best), fast, nlm or epll.")] = "auto",
    sigma: Sigma = None,
    strength: Annotated[float, Option(help="Below 1 removes less, above 1 more.")] = 1.0,
    data_range: DataRange = None,
) -> "Task":
    """Remove noise from images."""
    from pixtune.cli.task import Task
    from pixtune.core.context import Known
    from pixtune.restore.denoising import denoiser

    name = f"denoise, method {method}" + (f", strength {strength:g}" if strength != 1 else "")
    return Task(denoiser(method, strength), name, Known(sigma=sigma, data_range=data_range))
