"""`pixtune apply`."""

import hashlib
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument

from pixtune.cli.image_options import known_arguments
from pixtune.cli.options import DataRange, Gain, Offset, Pattern, Psf, PsfOversampling, Sigma, batch_command
from pixtune.cli.own_code import Features, Filters, ProgramFormat, Timeout, load_model

if TYPE_CHECKING:
    from pixtune.cli.task import Task


@batch_command
def apply(
    model: Annotated[Path, Argument(metavar="MODEL", help="A file that `train` wrote.")],
    sigma: Sigma = None,
    psf: Psf = None,
    psf_oversampling: PsfOversampling = 1,
    gain: Gain = None,
    offset: Offset = None,
    pattern: Pattern = None,
    data_range: DataRange = None,
    filter: Filters = None,
    feature: Features = None,
    timeout: Timeout = 60,
    program_format: ProgramFormat = "png",
) -> "Task":
    """Restore images with a trained model."""
    from pixtune.cli.demosaic_task import DemosaicTask
    from pixtune.cli.task import Task
    from pixtune.core.context import Known

    loaded = load_model(model, filter, feature, timeout, program_format)
    name = f"apply, model {model.name} (SHA-256 {hashlib.sha256(model.read_bytes()).hexdigest()[:12]})"
    known = Known(
        **known_arguments(
            psf, psf_oversampling, sigma=sigma, gain=gain, offset=offset, pattern=pattern, data_range=data_range
        )
    )
    return (Task if loaded.output_channels(1) == 1 else DemosaicTask)(loaded, name, known)
