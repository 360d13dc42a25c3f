"""`pixtune compare`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from pixtune.cli.options import Json, MaxPixels
from pixtune.core.errors import PixtuneError

if TYPE_CHECKING:
    from pixtune.io.picture import Picture

Scores = dict[str, float | None]


def _scores(truth: "Picture", other: "Picture", data_range: float | None) -> Scores:
    """A metric that needs a larger image gives None."""
    from pixtune.metrics.table import METRICS

    side = min(truth.length("Y"), truth.length("X"))
    return {
        name: metric.compare(truth.pixels, other.pixels, data_range, truth.layout)
        if name == "psnr" or side >= metric.least_side
        else None
        for name, metric in METRICS.items()
    }


def _print_table(rows: dict[Path, Scores]) -> None:
    print(*(f"{name.upper():>8}" for name in next(iter(rows.values()))), " image")
    for path, scores in rows.items():
        cells = ("-" if score is None else f"{score:.{2 if name == 'psnr' else 4}f}" for name, score in scores.items())
        print(*(f"{cell:>8}" for cell in cells), "", path)


def compare(
    reference: Annotated[Path, Argument(metavar="REFERENCE", help="The clean image.")],
    images: Annotated[list[Path], Argument(metavar="IMAGE...", help="Files, or folders of them.")],
    data_range: Annotated[float | None, Option(help="The value of white. A reference of floats needs it.")] = None,
    json: Json = False,
    max_pixels: MaxPixels = None,
) -> None:
    """Score images against a reference."""
    from pixtune.cli.scores import print_json
    from pixtune.io import find_images, read

    truth = read(reference, max_pixels)
    if data_range is None and truth.pixels.dtype.kind == "f":
        raise PixtuneError(f"{reference} holds floats, so give its value of white, such as --data-range 1")
    rows = {}
    for path in (path for given in images for path in find_images(given)):
        other = read(path, max_pixels)
        try:
            rows[path] = _scores(truth, other, data_range)
        except PixtuneError as error:
            raise PixtuneError(f"{path} cannot be compared with {reference}: {error}") from None
    if json:
        print_json([{"image": str(path), **scores} for path, scores in rows.items()])
    else:
        _print_table(rows)
