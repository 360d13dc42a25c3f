"""The pixels of a TIFF series, as a viewer shows them."""

import math
from pathlib import Path
from typing import Any

import imagecodecs
import numpy as np
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, TiffPage, TiffPageSeries

from pixtune.core.errors import PixtuneError
from pixtune.core.lazy import LazyArray, pointwise
from pixtune.io.disk import allocate, stored_array, streams
from pixtune.io.picture import MAX_DECODED_PIXELS, ONE_BIT, Picture, Reading

_GREY = (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE, PHOTOMETRIC.PALETTE, PHOTOMETRIC.CFA)
_COLOURS: dict[int, str] = {**dict.fromkeys(_GREY, "L"), PHOTOMETRIC.RGB: "RGB", PHOTOMETRIC.SEPARATED: "CMYK"}
_MEASURED = ("imagej", "ome")  # in which a ramp of colours or an inversion only tints the display
_NO_DATA = 42113  # GDAL's tag


def _decoded(series: TiffPageSeries, scratch: Path | None) -> LazyArray:
    """Decode strips or tiles, a few at a time, into a temporary file."""
    shaped = series.keyframe.shaped
    pages = allocate(scratch, (len(series), *shaped), series.dtype)
    for number, page in enumerate(series):
        assert page is not None
        page.parent.filehandle.open()  # an OME-TIFF may go on in other files
        for segment, (sample, *corner, _), _ in page.segments(buffersize=1 << 24):
            if segment is not None:
                values = segment[tuple(slice(length - at) for length, at in zip(shaped[1:4], corner, strict=True))]
                window = (slice(at, at + length) for at, length in zip(corner, values.shape, strict=False))
                pages[number, sample, *window, slice(None)] = values
    pages.shape = series.shape
    return pages


def _stored(path: Path, series: TiffPageSeries, reading: Reading) -> Any:
    page = series.keyframe
    reading.check_size(series.shape)
    if series.dataoffset is not None and page.is_final:
        dtype = series.dtype.newbyteorder(page.parent.byteorder)
        pixels = stored_array(path, series.dataoffset, series.shape, dtype)
        return pixels if streams(reading.scratch, series.shape, dtype) else np.asarray(pixels, series.dtype)
    reading.check_size(page.chunks, MAX_DECODED_PIXELS)
    if len(page.dataoffsets) < math.prod(page.chunked):
        raise PixtuneError(f"it is damaged: its strips or tiles do not fill {page.imagelength} × {page.imagewidth}")
    return (
        _decoded(series, reading.scratch) if streams(reading.scratch, series.shape, series.dtype) else series.asarray()
    )


def _colours(page: TiffPage) -> str | None:
    """The colours that tifffile decodes the page to, if we know them."""
    if page.photometric == PHOTOMETRIC.YCBCR and page.compression == COMPRESSION.JPEG:
        return "RGB"
    return _COLOURS.get(page.photometric)


def _rendered(path: Path, series: TiffPageSeries, reading: Reading) -> Picture:
    """libtiff turns the rarer colour spaces into 8-bit RGB."""
    page = series.keyframe
    if page.bitspersample != 8 or len(series) > 1 or page.extrasamples:
        raise PixtuneError(f"its colours are stored as {PHOTOMETRIC(page.photometric).name}; save it as RGB or grey")
    reading.check_size(series.shape, MAX_DECODED_PIXELS)
    return Picture(imagecodecs.tiff_decode(path.read_bytes(), index=page.index, asrgb=True)[..., :3], "YXS", "RGB")


def is_inverted(series: TiffPageSeries) -> bool:
    """Whether white-is-zero is read as black-is-zero. That needs a value for white, which only unsigned types have."""
    page = series.keyframe
    plain = series.kind not in _MEASURED and series.dtype.kind == "u" and page.samplesperpixel == 1
    return plain and page.photometric == PHOTOMETRIC.MINISWHITE


def _samples(page: TiffPage, colours: str) -> str:
    extras = "".join("L" if extra == EXTRASAMPLE.UNSPECIFIED else "A" for extra in page.extrasamples)
    return (colours + extras).ljust(page.samplesperpixel, "L")[: page.samplesperpixel]


def _is_ramp(colormap: Any) -> bool:
    return bool(np.abs(np.diff(colormap.astype(float))).mean() < colormap.max() / 32)


def _through_palette(picture: Picture, colormap: Any) -> Picture:
    table = (colormap >> 8 if colormap.max() > 255 else colormap).T.astype(np.uint8)  # some writers store 8 bits
    if (table == table[:, :1]).all() and picture.pixels.dtype.itemsize == 1:
        return picture.with_pixels(
            pointwise(lambda indices: table[indices.astype(np.uint8), 0], np.uint8, picture.pixels)
        )
    return picture.with_pixels(table[np.asarray(picture.pixels, np.uint16)])


def read_pixels(path: Path, series: TiffPageSeries, reading: Reading) -> Picture:
    page, axes = series.keyframe, series.axes.upper().replace("YXQ", "YXC")
    if page.bitspersample == 1 and page.photometric != PHOTOMETRIC.PALETTE:
        raise PixtuneError(ONE_BIT)
    if not (colours := _colours(page)):
        return _rendered(path, series, reading)
    pixels = _stored(path, series, reading)
    if "Y" not in axes or "X" not in axes or (axes == "QYX" and pixels.shape[-1] <= 4):
        return Picture.of(pixels)  # an array that was saved with no word on its axes
    picture = Picture(pixels, axes, _samples(page, colours) if "S" in axes else "L")
    if page.photometric == PHOTOMETRIC.PALETTE:
        tinted = series.kind in _MEASURED and _is_ramp(page.colormap)
        return picture if tinted else _through_palette(picture, page.colormap)
    if isinstance(page.bitspersample, int) and page.bitspersample < 8:
        step = 255 / (2**page.bitspersample - 1)
        pixels = pointwise(lambda values: np.rint(values * step).astype(np.uint8), np.uint8, pixels)
    if is_inverted(series):
        white = 2 ** max(page.bitspersample, 8) - 1
        pixels = pointwise(lambda values: white - values, pixels.dtype, pixels)
    if _NO_DATA in page.tags:
        pixels = pointwise(lambda values: np.ma.array(values, mask=values == page.nodata), pixels.dtype, pixels)
    return picture.with_pixels(pixels)
