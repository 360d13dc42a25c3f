"""FITS. Science planes are read as physical values; every other extension is copied byte for byte."""

import gzip
import io
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Any

import numpy as np
from astropy.io import fits

from pixtune.core.arrays import cast
from pixtune.core.errors import PixtuneError
from pixtune.core.lazy import moveaxis, pointwise
from pixtune.io.disk import allocate, copy_into, in_order
from pixtune.io.picture import Picture, Reading, Writing

_RECORD = 2880
_WORD = r"(^|[^A-Z])({})([^A-Z]|$)"
_ERRORS = re.compile(
    _WORD.format(r"ERR(ORS?)?|I?VAR(IANCE)?|INVVAR|UNC(ERT\w*)?|SIG(MA)?|STD(DEV)?|STAT|RMS|NOISE|WHT|WEIGHTS?")
)
_OTHERS = re.compile(
    _WORD.format(r"\w*MASK|MSK|DQ|\w+DQ|BPM|FLAGS?|QUAL(ITY)?|CON|CTX|COV(ERAGE)?|EXP(MAP|OSURE|TIME)?|AREA|PSF|SEG\w*")
    + "|WCSDVARR|D2IMARR|WAVELENGTH"
)
_STALE = ("BSCALE", "BZERO", "BLANK", "DATAMIN", "DATAMAX", "CHECKSUM", "DATASUM")


@dataclass(frozen=True)
class Source:
    path: Path
    number: int
    header: fits.Header


@contextmanager
def _opened(path: Path) -> Iterator[fits.HDUList]:
    """Archives are full of cards that break the standard; they are copied in silence."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        with path.open("rb") as file, fits.open(file, memmap=False) as units:
            yield units


def _role(unit: Any) -> str:
    return " ".join(str(unit.header.get(key, "")) for key in ("EXTNAME", "EXTTYPE", "HDUCLAS2")).upper()


def _science(units: fits.HDUList, reading: Reading) -> list[int]:
    """If some extension is called SCI, only those; else each image that is not named as errors, a mask or the like."""
    images = []
    for number, unit in enumerate(units):
        if unit.is_image and sum(length > 1 for length in unit.shape) >= 2 and min(unit.shape):
            reading.check_size(unit.shape)
            images.append(number)
    named = [number for number in images if units[number].name.upper() in ("SCI", "SCIENCE")]
    return named or [at for at in images if not any(kind.search(_role(units[at])) for kind in (_ERRORS, _OTHERS))]


def _check_whole(units: fits.HDUList) -> None:
    """Many cameras leave out the last record's padding, or add bytes after it. Neither loses anything."""
    place = units[-1].fileinfo()
    file, end = place["file"], place["datLoc"] + place["datSpan"]
    file.seek(end - _RECORD)
    tail = file.read(_RECORD + 8)
    if not tail or tail[_RECORD:] == b"XTENSION":
        raise PixtuneError("it is cut short")


def read(path: Path, reading: Reading) -> list[Picture]:
    pictures = []
    with _opened(path) as units:
        numbers = _science(units, reading)
        _check_whole(units)
        for number in numbers:
            unit = units[number]
            source = Source(path, number, unit.header.copy())
            dtype = unit.section[(slice(0, 1),) * len(unit.shape)].dtype.name
            pixels = copy_into(allocate(reading.scratch, unit.shape, dtype), unit.section)
            # Three planes are most often a camera's colours, each with noise of its own.
            axes = "CYX" if unit.shape[:-2] == (3,) else "YX".rjust(pixels.ndim, "Q")
            pictures.append(Picture(pixels, axes, native={"FITS": source}))
    return pictures


def _header(picture: Picture, pixels: Any, primary: bool, note: str) -> fits.Header:
    """astropy lays out the structural cards, for an array of this type and shape that takes no memory."""
    cards = picture.native["FITS"].header.copy() if "FITS" in picture.native else fits.Header()
    for key in _STALE + (("BAYERPAT", "XBAYROFF", "YBAYROFF") if "S" in picture.axes else ()):
        cards.remove(key, ignore_missing=True, remove_all=True)
    stand_in = np.broadcast_to(np.zeros((), pixels.dtype.name), pixels.shape)
    unit = (fits.PrimaryHDU if primary else fits.ImageHDU)(stand_in, cards)
    if primary:
        unit.header.set("EXTEND", True, after=f"NAXIS{pixels.ndim}")
    unit.verify("silentfix+ignore")
    if note:
        unit.header.add_history(note.encode("unicode_escape").decode())
    return unit.header


def _write_image(file: IO[bytes], picture: Picture, primary: bool, writing: Writing) -> None:
    pixels = moveaxis(picture.pixels, -1, -3) if picture.axes[-1] not in "YX" else picture.pixels
    if pixels.dtype == np.float16:  # FITS has no such type
        pixels = pointwise(partial(cast, dtype=np.float32), np.float32, pixels)
    packed = writing.name.endswith(".fz")
    header = _header(picture, pixels, primary and not packed, writing.note)
    if packed:
        # Floats are not quantised, as they are by default: that would add noise again.
        method = "RICE_1" if pixels.dtype.kind != "f" and pixels.dtype.itemsize <= 4 else "GZIP_2"
        unit = fits.CompImageHDU(np.asarray(pixels), header, compression_type=method, quantize_level=0)
        content = io.BytesIO()
        fits.HDUList([fits.PrimaryHDU(), unit]).writeto(content, output_verify="ignore")
        file.write(content.getbuffer()[0 if primary else _RECORD :])
        return
    file.write(header.tostring().encode())
    stored = np.dtype(fits.BITPIX2DTYPE[header["BITPIX"]]).newbyteorder(">")
    for band in in_order(pixels):
        if "BZERO" in header:  # a type that FITS lacks is stored with its top bit flipped
            band = band.astype(stored) ^ stored.type(np.iinfo(stored).min or 128)
        file.write(band.astype(stored).tobytes())
    file.write(bytes(-pixels.size * stored.itemsize % _RECORD))


def _copy(file: IO[bytes], unit: Any) -> None:
    place = unit.fileinfo()
    source = place["file"]
    source.seek(place["hdrLoc"])
    cards = source.read(place["datLoc"] - place["hdrLoc"])
    if _ERRORS.search(_role(unit)):
        header = fits.Header.fromstring(cards)
        header.remove("CHECKSUM", ignore_missing=True)
        header.add_history("pixtune: these errors are those of the input, not of the restored image")
        cards = header.tostring().encode()
    file.write(cards)
    for start in range(0, place["datSpan"], 1 << 24):
        size = min(1 << 24, place["datSpan"] - start)
        file.write(source.read(size).ljust(size, b"\0"))


def write(path: Path, pictures: list[Picture], writing: Writing) -> None:
    file: Any = gzip.open(path, "wb", compresslevel=1) if writing.name.endswith(".gz") else path.open("wb")  # noqa: SIM115
    with file:
        if "FITS" not in pictures[0].native:
            for picture in pictures:
                _write_image(file, picture, picture is pictures[0], writing)
            return
        restored = {picture.native["FITS"].number: picture for picture in pictures}
        with _opened(pictures[0].native["FITS"].path) as units:
            for number, unit in enumerate(units):
                if number in restored:
                    _write_image(file, restored[number], number == 0, writing)
                else:
                    _copy(file, unit)
