"""EXIF and XMP blocks."""

import re
import struct
from contextlib import suppress

from PIL import ExifTags, Image

from pixtune.io.picture import Picture

PREFIX = b"Exif\0\0"


def parse(block: bytes | None) -> Image.Exif:
    exif = Image.Exif()
    with suppress(SyntaxError, struct.error):  # a damaged block is no reason to refuse the picture
        exif.load(block or b"")
    return exif


def exif_of(picture: Picture) -> bytes | None:
    """The block to write. It is rebuilt only if the pixels were turned, since that can break a maker's notes."""
    exif = parse(picture.exif)
    if exif.get(ExifTags.Base.Orientation, 1) == picture.orientation:
        return picture.exif and PREFIX + picture.exif.removeprefix(PREFIX)
    exif[ExifTags.Base.Orientation] = picture.orientation
    return exif.tobytes()


def xmp_of(picture: Picture) -> bytes | None:
    """XMP may repeat the orientation."""
    return picture.xmp and re.sub(
        rb"""(tiff:Orientation(?:=["']|>))\d""", rb"\g<1>%d" % picture.orientation, picture.xmp
    )
