"""What a command does to each file of a batch."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

import pixtune
from pixtune.core.context import Known
from pixtune.io.formats import SUFFIXES, Format, read_all
from pixtune.io.picture import Picture, Reading
from pixtune.tiling.restorer import Restorer
from pixtune.tiling.sampling import sample_planes

_FEW_COUNTS = 20  # below this, rounding a smooth result moves a region's mean by over 1%
_REGION = 16


def _has_low_counts(picture: Picture) -> bool:
    """Whether most regions of some channel hold only a few counts. A photograph's 8-bit levels are no counts."""
    if picture.pixels.dtype.kind == "f" or (
        picture.pixels.dtype == np.uint8 and picture.samples.startswith(("RGB", "CMYK"))
    ):
        return False
    for channels in picture.layout.groups:
        sample = sample_planes(picture.layout.to_planar(picture.pixels), channels)
        rows, columns = (min(_REGION, length) for length in sample.shape[-2:])
        regions = sliding_window_view(sample, (rows, columns), (-2, -1))[..., ::rows, ::columns, :, :]
        levels = np.sqrt(np.square(regions).mean((-2, -1)))[np.ptp(regions, (-2, -1)) > 0]
        if levels.size and np.median(levels) < _FEW_COUNTS:
            return True
    return False


@dataclass(frozen=True)
class Task:
    """A restorer with what is known of its inputs. A command that needs more overrides these methods."""

    restorer: Restorer

    name: str
    """The command and its model, as recorded in each output."""

    known: Known = field(default_factory=Known)

    suffixes: ClassVar[tuple[str, ...]] = SUFFIXES
    """The endings, in lower case, of the files that are taken from a folder."""

    @property
    def note(self) -> str:
        sigma = "" if self.known.sigma is None else f", sigma {self.known.sigma:g}"
        return f"pixtune {pixtune.__version__} {self.name}{sigma}"

    def output_name(self, source: Path) -> str:
        """The result's name in an output folder, unless `--format` changes its ending."""
        return f"{source.name}.zarr" if source.is_dir() and source.suffix.lower() != ".zarr" else source.name

    def read(self, path: Path, reading: Reading) -> list[Picture]:
        return read_all(path, reading)

    def known_of(self, picture: Picture) -> Known:
        if self.known.psf is None or picture.orientation == 1:
            return self.known
        from pixtune.optics.psf import load_psf

        return replace(self.known, psf=load_psf(self.known.psf).turned(picture.as_stored))

    def restorer_for(self, picture: Picture) -> Restorer:
        return self.restorer

    def written_type(self, picture: Picture, format: Format, asked: str | None) -> np.dtype[Any]:
        """The type that `--dtype` asks for; else the input's, unless rounding to it would bias the result."""
        if asked is None and format.holds_floats and _has_low_counts(picture):
            return np.dtype(np.float32)
        return np.dtype(asked or picture.pixels.dtype.name)

    def finished(self, source: Picture, result: Picture) -> Picture:
        """The picture to write. `result` has the source's metadata, and pixels of the type to be written."""
        return result
