"""The options by which commands get their training images, and what is known of an image."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

Clean = Annotated[Path | None, Option(metavar="DIR", help="Clean images, from which --degrade makes the inputs.")]
Degrade = Annotated[
    str | None,
    Option(metavar="CHAIN", help="Any of noise:SIGMA, blur:SIGMA|FILE, photons:PEAK, mosaic:PATTERN, with commas."),
]
Inputs = Annotated[Path | None, Option(metavar="DIR", help="The images to restore.")]
Targets = Annotated[Path | None, Option(metavar="DIR", help="What each input should become, under the same name.")]
Seed = Annotated[int, Option(min=0, help="The same seed gives the same result.")]


def known_arguments(psf: str | None, psf_oversampling: int, **known: Any) -> dict[str, Any]:
    from pixtune.optics.psf import load_psf

    return known | {"psf": psf and load_psf(psf, psf_oversampling)}
