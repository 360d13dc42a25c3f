"""`pixtune train-prior`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from pixtune.cli.options import Overwrite, Workers


def train_prior(
    inputs: Annotated[list[Path], Argument(metavar="INPUT...", help="Clean images, or folders of them.")],
    output: Annotated[Path, Option("--output", "-o", help="The .npz file to write.")],
    components: Annotated[int, Option(help="Gaussians in the mixture.")] = 200,
    patch_size: Annotated[int | None, Option(help="The side of a patch: 8 for grey, 7 for colour.")] = None,
    patches: Annotated[int, Option(help="How many patches to draw.")] = 1_000_000,
    grey: Annotated[bool, Option("--grey", help="Fit a grey prior, whatever the images.")] = False,
    seed: Annotated[int, Option(min=0, help="The same seed gives the same prior.")] = 0,
    overwrite: Overwrite = False,
    workers: Workers = None,
) -> None:
    """Fit a patch prior for EPLL to your own clean images. Use it with `pixtune train epll:prior=FILE`."""
    from pixtune import io
    from pixtune.priors.fitting import fit_prior

    io.check_output(output, overwrite)
    paths = [path for given in inputs for path in io.find_images(given)]
    pictures = ((str(path), io.read(path)) for path in paths)
    sources = ((name, picture.pixels, picture.layout) for name, picture in pictures)
    fit_prior(sources, len(paths), components, patch_size, patches, grey, seed, workers, progress=True).save(output)
