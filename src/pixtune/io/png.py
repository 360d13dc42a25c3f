"""PNG: pixels by imagecodecs, which keeps 16 bits, and metadata as chunks."""

import struct
import zlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import imagecodecs
from PIL import ExifTags
from PIL.PngImagePlugin import putchunk

from pixtune.io import photo
from pixtune.io.exif import PREFIX, exif_of, parse, xmp_of
from pixtune.io.picture import Picture, Reading, Writing

Chunk = tuple[bytes, bytes]

_SIGNATURE_BYTES = 8
_KEPT = {b"gAMA", b"cHRM", b"sRGB", b"cICP", b"mDCV", b"cLLI", b"pHYs", b"sCAL", b"oFFs", b"tEXt", b"zTXt", b"iTXt"}
_XMP = b"XML:com.adobe.xmp"


def _chunks(content: bytes) -> Iterator[Chunk]:
    at, kind = _SIGNATURE_BYTES, b""
    while kind != b"IEND":
        length, kind = struct.unpack_from(">I4s", content, at)
        yield kind, content[at + 8 : at + 8 + length]
        at += length + 12


def _text(keyword: bytes, utf8: bytes) -> Chunk:
    return b"iTXt", keyword + b"\0" * 5 + utf8


def read(path: Path, reading: Reading) -> list[Picture]:
    [picture] = photo.read(path, reading)
    if "PNG" not in picture.native:
        return [picture]
    chunks = [chunk for chunk in _chunks(path.read_bytes()) if chunk[0] in {b"eXIf", *_KEPT}]
    exif = dict(chunks).get(b"eXIf")  # it may follow the pixels, where Pillow has not looked
    kept = [(kind, body) for kind, body in chunks if kind in _KEPT and not (picture.xmp and body.startswith(_XMP))]
    return [
        replace(
            picture,
            exif=exif,
            orientation=parse(exif).get(ExifTags.Base.Orientation, 1),
            native={"PNG": {"chunks": kept}},
        )
    ]


def _metadata(picture: Picture, note: str) -> Iterator[Chunk]:
    kept = picture.native.get("PNG", {}).get("chunks", [])
    if picture.icc:
        yield b"iCCP", b"ICC profile\0\0" + zlib.compress(picture.icc)
    yield from kept
    if picture.dpi and b"pHYs" not in dict(kept):
        yield b"pHYs", struct.pack(">IIB", *(round(dots / 0.0254) for dots in picture.dpi), 1)
    if exif := exif_of(picture):
        yield b"eXIf", exif.removeprefix(PREFIX)
    if xmp := xmp_of(picture):
        yield _text(_XMP, xmp)
    if note:
        yield _text(b"Software", note.encode(errors="replace"))


def write(path: Path, pictures: list[Picture], writing: Writing) -> None:
    [picture] = pictures
    content = bytes(imagecodecs.png_encode(photo.flat_pixels(picture), level=3))
    header, *rest = _chunks(content)
    with path.open("wb") as file:
        file.write(content[:_SIGNATURE_BYTES])
        for kind, body in (header, *_metadata(picture, writing.note), *rest):
            putchunk(file, kind, body)
