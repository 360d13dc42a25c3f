"""`pixtune demo`."""

import hashlib
import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from pixtune.cli.options import Overwrite, Workers

if TYPE_CHECKING:
    from pixtune.core.types import Array

log = logging.getLogger("pixtune")

# Functions of skimage.data whose files are inside its wheel. Many of the others download theirs.
# With three, `train` holds out a strip of each, which is a steadier test than one whole photograph of four.
TRAINING_PHOTOGRAPHS = ("astronaut", "chelsea", "rocket")
TEST_PHOTOGRAPH = "coffee"
SIGMA = 20
RUNS = 120

_FOLDER = Path("pixtune-demo")
_FILES = {
    "clean.png": "the original, by Rachel Michetti (CC0)",
    "noisy.png": "with noise added",
    "result.png": "what the model made of noisy.png",
    "model.json": "the model, for `pixtune apply`",
    "report.html": "before and after, the parameter maps and what was learned",
}
_RECEIPT = ".pixtune-demo"  # the hashes of the files that the last run wrote


def demo(
    output: Annotated[Path, Option("--output", "-o", metavar="DIR", help="The folder to write to.")] = _FOLDER,
    overwrite: Overwrite = False,
    workers: Workers = None,
) -> None:
    """Train a denoiser on sample photographs, apply it to another, and write a report.

    Nothing is downloaded. A second run replaces the first one's files, unless you have changed them.
    """
    from pixtune import io, metrics, train
    from pixtune.io.atomic import replacing
    from pixtune.report.page import write_report

    _check_folder(output, overwrite)
    log.info("1/3 Adding noise of sigma %d to %d photographs from scikit-image", SIGMA, len(TRAINING_PHOTOGRAPHS))
    inputs, targets = zip(*(_pair(name, seed) for seed, name in enumerate(TRAINING_PHOTOGRAPHS, 1)), strict=True)
    log.info("2/3 Learning the patch size and strength of non-local means for each pixel (a first run also compiles)")
    model = train("nlm", inputs, targets, runs=RUNS, workers=workers)
    log.info("3/3 Applying the model to a photograph that it has not seen")
    noisy, clean = _pair(TEST_PHOTOGRAPH, 0)
    result = model.apply(noisy, dtype=noisy.dtype, workers=workers)

    _check_folder(output, overwrite)  # training took a while
    write_report(output / "report.html", model, noisy, reference=clean, name="noisy.png", workers=workers)
    model.save(output / "model.json")
    for name, pixels in (("clean.png", clean), ("noisy.png", noisy), ("result.png", result)):
        io.write(output / name, pixels)
    with replacing(output / _RECEIPT) as partial:
        partial.write_bytes(b"\n".join(_fingerprint(output / name) for name in _FILES))

    print(f"\nIts PSNR rose from {metrics.psnr(clean, noisy):.2f} dB to {metrics.psnr(clean, result):.2f} dB.\n")
    for name, meaning in _FILES.items():
        print(f"  {output / name}{' ' * (13 - len(name))}{meaning}")
    print(f"\nOpen the report in a browser: {(output / 'report.html').resolve().as_uri()}")
    print("Then try an image of your own: pixtune denoise photo.jpg -o denoised.jpg")


def _pair(photograph: str, seed: int) -> tuple["Array", "Array"]:
    """A noisy 8-bit copy of a photograph, and the photograph."""
    import numpy as np
    from skimage import data

    from pixtune.core.arrays import cast
    from pixtune.training.degrade import degrade

    noisy, clean, _ = degrade(getattr(data, photograph)(), f"noise:{SIGMA}", np.random.default_rng(seed))
    return cast(noisy, clean.dtype), clean


def _fingerprint(path: Path) -> bytes:
    with path.open("rb") as file:
        return f"{hashlib.file_digest(file, 'sha256').hexdigest()}  {path.name}".encode()


def _check_folder(folder: Path, overwrite: bool) -> None:
    """Unasked, the demo replaces only files that are still as it wrote them."""
    from pixtune.io import check_output

    receipt = folder / _RECEIPT
    written = receipt.read_bytes().splitlines() if receipt.is_file() else []
    for path in (folder / name for name in _FILES):
        check_output(path, overwrite or (bool(written) and path.is_file() and _fingerprint(path) in written))
