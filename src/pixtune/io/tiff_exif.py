"""EXIF in a TIFF: a few tags of the page, and two directories that tifffile cannot write."""

import os
import struct
from pathlib import Path
from typing import Any

from PIL import ExifTags, Image
from PIL.TiffImagePlugin import ImageFileDirectory_v2
from tifffile import TiffFile, TiffPage

from pixtune.io.exif import parse

_TAG = ExifTags.Base
_SHARED = (_TAG.Make, _TAG.Model, _TAG.DateTime, _TAG.Artist, _TAG.Copyright)
_DIRECTORIES = (ExifTags.IFD.Exif, ExifTags.IFD.GPSInfo)
_HOLD_OFFSETS = (ExifTags.IFD.MakerNote, ExifTags.IFD.Interop)  # which would be wrong in another place


def _directories(exif: Image.Exif) -> dict[int, dict[int, Any]]:
    present = (code for code in _DIRECTORIES if code in exif)
    return {
        code: {tag: value for tag, value in exif.get_ifd(code).items() if tag not in _HOLD_OFFSETS} for code in present
    }


def block_of(page: TiffPage) -> bytes | None:
    """The page's EXIF, as a JPEG would hold it."""
    exif = Image.Exif()
    exif.update({code: page.tags.valueof(code) for code in _SHARED if code in page.tags})
    if any(code in page.tags for code in _DIRECTORIES) and not page.parent.is_bigtiff:
        with Path(page.parent.filehandle.path).open("rb") as file:
            stored = Image.Exif()
            stored.load_from_fp(file)
            exif.update(_directories(stored))
    return exif.tobytes() if exif else None


def tags_for(block: bytes | None, with_directories: bool) -> list[Any]:
    """For `extratags`. Each directory's pointer has a stand-in with the code before its own, which sorts alike."""
    exif = parse(block)
    tags: list[Any] = [(code, "s", 0, str(exif[code]).encode(), True) for code in _SHARED if code in exif]
    return tags + [(code - 1, "I", 1, 0, True) for code in _directories(exif) if with_directories]


def append_directories(path: Path, block: bytes | None) -> None:
    """Finish a classic, little-endian file whose first page has the tags of `tags_for`."""
    for code, values in _directories(parse(block)).items():
        with TiffFile(path) as tiff:
            entry = tiff.pages.first.tags[code - 1].offset
        directory = ImageFileDirectory_v2(group=code)
        directory.update(values)
        with path.open("r+b") as file:
            start = file.seek(file.seek(0, os.SEEK_END) % 2, os.SEEK_END)  # on an even byte
            file.write(directory.tobytes(start))
            file.seek(entry)
            file.write(struct.pack("<HHII", code, 4, 1, start))
