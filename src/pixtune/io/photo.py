"""JPEG and WebP, and the header of a PNG."""

import logging
from contextlib import suppress
from pathlib import Path
from typing import Any

import imagecodecs
import numpy as np
from PIL import ExifTags, Image, ImageFile, JpegImagePlugin, PngImagePlugin, WebPImagePlugin

from pixtune.core.errors import PixtuneError
from pixtune.core.lazy import moveaxis
from pixtune.core.types import Array
from pixtune.io.exif import exif_of, parse, xmp_of
from pixtune.io.picture import MAX_DECODED_PIXELS, ONE_BIT, Picture, Reading, Writing

_NAMES = {"JPEG": "JPEG", "PNG": "PNG", "WEBP": "WebP"}
_IPTC = "APP13"
_MOST_XMP = 65_504


def _open(path: Path) -> ImageFile.ImageFile:
    """By content, since downloads often have the wrong ending. `Image.open` would add a size limit of its own."""
    for kind in (JpegImagePlugin.JpegImageFile, PngImagePlugin.PngImageFile, WebPImagePlugin.WebPImageFile):
        with suppress(SyntaxError, OSError):
            return kind(path)
    path.open("rb").close()
    raise PixtuneError("not a PNG, JPEG or WebP image, or a damaged one")


def read(path: Path, reading: Reading) -> list[Picture]:
    with _open(path) as image:
        reading.check_size(image.size, MAX_DECODED_PIXELS)
        if image.mode == "1":
            raise PixtuneError(ONE_BIT)
        if getattr(image, "is_animated", False):
            raise PixtuneError("it is an animation; save its frames as a TIFF stack or as separate files")
        # Pillow would cut 16-bit colour to 8 bits.
        pixels = imagecodecs.png_decode(path.read_bytes()) if image.format == "PNG" else np.asarray(image)
        kinds = ("L", "LA", "RGB", "CMYK" if image.mode == "CMYK" else "RGBA")
        exif = image.info.get("exif")
        segments = [content for name, content in getattr(image, "applist", []) if name == _IPTC]
        return [
            Picture(
                pixels,
                "YXS"[: pixels.ndim],
                kinds[np.atleast_3d(pixels).shape[2] - 1],
                orientation=parse(exif).get(ExifTags.Base.Orientation, 1),
                icc=image.info.get("icc_profile"),
                exif=exif,
                xmp=image.info.get("xmp"),
                dpi=image.info.get("dpi"),
                native={_NAMES[image.format or ""]: {"comment": image.info.get("comment"), _IPTC: segments}},
            )
        ]


def flat_pixels(picture: Picture) -> Array:
    """(height, width) or (height, width, samples), in this machine's byte order."""
    pixels = moveaxis(picture.pixels, picture.axes.index("S"), -1) if "S" in picture.axes else picture.pixels
    shape = (picture.length("Y"), picture.length("X"), picture.length("S"))
    return np.ascontiguousarray(pixels, pixels.dtype.name).reshape(shape[: 2 + (shape[2] > 1)])


def write(path: Path, pictures: list[Picture], writing: Writing) -> None:
    [picture] = pictures
    pixels = flat_pixels(picture)
    image = Image.frombytes(picture.samples, pixels.shape[1::-1], pixels.tobytes())
    options: dict[str, Any] = {"icc_profile": picture.icc, "exif": exif_of(picture), "xmp": xmp_of(picture)}
    if writing.format == "JPEG":
        if len(options["xmp"] or b"") > _MOST_XMP:
            logging.getLogger("pixtune").warning("%s is written without XMP, which is too long for JPEG", writing.name)
            del options["xmp"]
        kept = picture.native.get("JPEG", {})
        options |= {
            "dpi": picture.dpi,
            "comment": b"\n".join(filter(None, [kept.get("comment"), writing.note.encode(errors="replace")])),
            "extra": b"".join(b"\xff\xed" + (len(part) + 2).to_bytes(2) + part for part in kept.get(_IPTC, [])),
            "subsampling": "4:4:4",
        }
    else:
        options |= {"lossless": writing.quality == 100, "exact": True}
    options = {name: value for name, value in options.items() if value}
    image.save(path, writing.format.upper(), quality=writing.quality, **options)
