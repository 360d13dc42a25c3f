"""`pixtune deblur`."""

from typing import TYPE_CHECKING, Annotated

from typer import Option

from pixtune.cli.options import Gain, Offset, Psf, PsfOversampling, Sigma, batch_command

if TYPE_CHECKING:
    from pixtune.cli.task import Task


@batch_command
def deblur(
    psf: Psf,
    method: Annotated[str, Option(help="auto (the best), tv (the quickest) or epll.")] = "auto",
    psf_oversampling: PsfOversampling = 1,
    gain: Gain = None,
    offset: Offset = None,
    sigma: Sigma = None,
) -> "Task":
    """Undo a known blur."""
    from pathlib import Path

    from pixtune.cli.task import Task
    from pixtune.core.context import Known
    from pixtune.optics.psf import load_psf
    from pixtune.restore.deblurring import deblurrer

    known = Known(psf=load_psf(psf, psf_oversampling), gain=gain, offset=offset, sigma=sigma)
    return Task(deblurrer(method), f"deblur, method {method}, PSF {Path(str(psf)).name}", known)
