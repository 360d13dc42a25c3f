"""What `pixtune demosaic` does to each file."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from PIL import ImageCms

from pixtune.cli.task import Task
from pixtune.core.bayer import PATTERNS, checked_pattern, shifted
from pixtune.core.context import Known
from pixtune.core.errors import PixtuneError
from pixtune.io.formats import SUFFIXES, Format
from pixtune.io.picture import Picture, Reading
from pixtune.io.raw import RAW_SUFFIXES, read_raw
from pixtune.restore.developing import ROOT, SRGB, Curve, Developer, balanced, with_square_pixels
from pixtune.restore.noisy_mosaics import Denoised
from pixtune.tiling.restorer import Restorer


def _is_raw(path: Path) -> bool:
    return path.suffix.lower() in RAW_SUFFIXES


def _fits_pattern(picture: Picture) -> str | None:
    """Programs disagree on what BAYERPAT means in a bottom-up file, so there the user must say."""
    header = picture.native["FITS"].header if "FITS" in picture.native else {}
    if "BAYERPAT" not in header or header.get("ROWORDER") == "BOTTOM-UP":
        return None
    offsets = (int(header.get(key, 0)) for key in ("YBAYROFF", "XBAYROFF"))
    return shifted(checked_pattern(header["BAYERPAT"]), *offsets)


@dataclass(frozen=True)
class DemosaicTask(Task):
    """A plain mosaic keeps its units and type. A camera raw file is developed."""

    linear: bool = False

    suffixes: ClassVar[tuple[str, ...]] = SUFFIXES + RAW_SUFFIXES

    @property
    def curve(self) -> Curve:
        return ROOT if isinstance(self.restorer, Denoised) else SRGB

    def output_name(self, source: Path) -> str:
        return f"{source.stem}.tif" if _is_raw(source) else source.name

    def read(self, path: Path, reading: Reading) -> list[Picture]:
        if _is_raw(path):
            picture = read_raw(path, reading)
            return [picture.with_pixels(balanced(picture.pixels, picture.native["raw"], self.curve))]
        pictures = super().read(path, reading)
        for picture in pictures:
            if picture.layout.channels > 1:
                raise PixtuneError(f"{path}: it has {picture.layout.channels} channels already; a mosaic has one")
            if not self.known_of(picture).pattern:
                raise PixtuneError(f"{path}: give its Bayer pattern with --pattern: {', '.join(PATTERNS)}")
        return pictures

    def known_of(self, picture: Picture) -> Known:
        if "raw" in picture.native:
            return Known(pattern=picture.native["raw"].pattern)
        return Known(pattern=self.known.pattern or _fits_pattern(picture))

    def restorer_for(self, picture: Picture) -> Restorer:
        sensor = picture.native.get("raw")
        return Developer(self.restorer, sensor, self.curve, self.linear) if sensor else self.restorer

    def written_type(self, picture: Picture, format: Format, asked: str | None) -> np.dtype[Any]:
        if "raw" not in picture.native:
            return super().written_type(picture, format, asked)
        return np.dtype(asked or ("uint8" if format.dtypes == ("uint8",) and not self.linear else "uint16"))

    def finished(self, source: Picture, result: Picture) -> Picture:
        if "raw" not in source.native:
            return result
        profile = None if self.linear else ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
        return replace(result, pixels=with_square_pixels(result.pixels, source.native["raw"].pixel_aspect), icc=profile)
