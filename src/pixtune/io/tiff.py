"""TIFF, with its ImageJ, OME and BigTIFF kinds."""

import logging
import struct
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, RESUNIT, TiffFile, TiffPageSeries, TiffWriter

from pixtune.core.errors import PixtuneError
from pixtune.core.types import Array
from pixtune.io import imagej, ome, tiff_exif
from pixtune.io.disk import in_order
from pixtune.io.exif import xmp_of
from pixtune.io.picture import Picture, Reading, Writing
from pixtune.io.pyramid import levels_of
from pixtune.io.tiff_pixels import is_inverted, read_pixels

_ORIENTATION, _XMP = 274, 700
_GEOGRAPHY = (33550, 33922, 34264, 34735, 34736, 34737, 42112, 42113)
_KEPT = (269, 285, 33723, *_GEOGRAPHY)  # document and page names, IPTC
_INCHES = {RESUNIT.INCH: 1.0, RESUNIT.CENTIMETER: 2.54}
_TILE = 512
_CLASSIC_BYTES = 1 << 31


@dataclass(frozen=True)
class _Source:
    """How the source was stored, and its tags."""

    options: dict[str, Any] = field(default_factory=dict)
    tags: list[Any] = field(default_factory=list)
    metadata: dict[str, Any] = field(default_factory=dict)
    compressed: bool = False
    tiled: bool = False
    premultiplied: bool = False


def _described(picture: Picture, series: TiffPageSeries) -> Picture:
    page, file = series.keyframe, series.keyframe.parent
    options: dict[str, Any] = {}
    dpi = None
    if "XResolution" in page.tags and all(page.resolution):
        options = {
            "resolution": [page.tags.valueof(code) for code in (282, 283)],
            "resolutionunit": page.resolutionunit,
        }
        if inches := _INCHES.get(RESUNIT(page.resolutionunit)):
            dpi = page.resolution[0] * inches, page.resolution[1] * inches
    if page.photometric == PHOTOMETRIC.MINISWHITE and not is_inverted(series):
        options["photometric"] = page.photometric
    metadata = {}
    if series.kind == "shaped" and file.shaped_metadata:
        metadata = {key: value for key, value in file.shaped_metadata[0].items() if key not in ("shape", "truncated")}
    if page.description and not (page.is_ome or page.is_imagej or page.description.startswith(('{"shape"', "shape="))):
        if series.kind in ("generic", "uniform", "shaped"):
            options["description"] = page.description.encode()
        else:  # a maker's description would tell readers to expect the maker's layout
            metadata["source_description"] = page.description
    xmp = page.tags.valueof(_XMP)
    source = _Source(
        options,
        [page.tags[code].astuple() for code in _KEPT if code in page.tags],
        metadata,
        compressed=page.compression != COMPRESSION.NONE,
        tiled=page.is_tiled,
        premultiplied=EXTRASAMPLE.ASSOCALPHA in page.extrasamples,
    )
    return replace(
        picture,
        orientation=int(page.tags.valueof(_ORIENTATION, 1)),
        icc=page.iccprofile,
        exif=tiff_exif.block_of(page),
        xmp=xmp.encode() if isinstance(xmp, str) else xmp,
        dpi=dpi,
        levels=tuple(level.shape for level in series.levels[1:] if level.ndim == picture.pixels.ndim),
        native={"TIFF": source},
    )


def _check_whole(file: TiffFile) -> None:
    """tifffile returns the pages that are left of a stack that was cut short, and only logs the loss."""
    handle, layout = file.filehandle, file.tiff
    handle.seek(file.pages.next_page_offset or 0)
    [next_page] = struct.unpack(layout.offsetformat, handle.read(layout.offsetsize))
    promised = (file.imagej_metadata or {}).get("images", 1)
    if next_page >= handle.size or (file.series[0].kind == "generic" and promised > len(file.pages)):
        raise PixtuneError("it is cut short")


def _pictures(path: Path, file: TiffFile, reading: Reading) -> Iterator[Picture]:
    _check_whole(file)
    xml = file.ome_metadata or ""
    images = ome.pixels_elements(xml) if file.series[0].kind == "ome" else []
    if images and (len(images) != len(file.series) or any(None in series for series in file.series)):
        logging.getLogger("pixtune").warning(
            "%s lacks planes that its OME-XML lists, so it is read as plain pages", path
        )
        return
    for number, series in enumerate(file.series):
        if images and (series[0] or series.keyframe).parent is not file:
            continue  # an OME image belongs to the file that has its first page
        if number and not images and series.keyframe.is_reduced:
            continue  # a thumbnail
        picture = _described(read_pixels(path, series, reading), series)
        if images:
            picture = ome.describe(picture, xml, images[number], number)
        elif series.kind == "imagej":
            picture = imagej.describe(picture, file.imagej_metadata or {}, series.keyframe)
        yield picture


def read(path: Path, reading: Reading) -> list[Picture]:
    with TiffFile(path, is_mmstack=False) as file:  # Micro-Manager's files are OME too
        # Frames that were appended one by one are a stack, and so are pages that belong to no whole OME image.
        kinds = {(series.kind, series.shape, series.dtype, len(series)) for series in file.series}
        first = file.series[0]
        appended = len(file.series) > 1 and kinds == {("shaped", first.keyframe.shape, first.dtype, 1)}
        if not appended and (pictures := list(_pictures(path, file, reading))):
            return pictures
    with TiffFile(path, is_mmstack=False, is_ome=False, is_shaped=False, is_imagej=False) as file:
        return list(_pictures(path, file, reading))


def _tiles(pixels: Any, rows_axis: int) -> Iterator[Array]:
    *_, height, width = pixels.shape[: rows_axis + 2]
    samples = [slice(None)] * (pixels.ndim - rows_axis - 2)
    for plane, top, left in product(
        np.ndindex(pixels.shape[:rows_axis]), range(0, height, _TILE), range(0, width, _TILE)
    ):
        yield np.asarray(pixels[*plane, slice(top, top + _TILE), slice(left, left + _TILE), *samples])


def _storage(picture: Picture, source: _Source) -> dict[str, Any]:
    samples, trailing = picture.samples, picture.axes[-1] not in "YX" and picture.pixels.shape[-1] > 1
    colours = next((kind for kind in ("RGB", "CMYK") if samples.startswith(kind)), "L")
    alpha = EXTRASAMPLE.ASSOCALPHA if source.premultiplied else EXTRASAMPLE.UNASSALPHA
    return {
        "photometric": {"RGB": "rgb", "CMYK": "separated", "L": "minisblack"}[colours],
        "planarconfig": "contig" if trailing else "separate" if len(samples) > 1 else None,
        "extrasamples": [alpha if role == "A" else EXTRASAMPLE.UNSPECIFIED for role in samples[len(colours) :]] or None,
    }


def _tags(picture: Picture, source: _Source) -> list[Any]:
    tags = list(source.tags)
    if picture.orientation != 1:
        tags.append((_ORIENTATION, "H", 1, picture.orientation, False))
    if xmp := xmp_of(picture):
        tags.append((_XMP, "B", len(xmp), xmp, True))
    return tags


def _write_picture(writer: TiffWriter, picture: Picture, options: dict[str, Any], may_tile: bool) -> None:
    source = picture.native.get("TIFF", _Source())
    storage, in_memory = _storage(picture, source), isinstance(picture.pixels, np.ndarray)
    # tifffile compresses strips only of a whole page.
    tiled = may_tile and (source.tiled or picture.levels or (source.compressed and not in_memory))
    if (source.compressed or picture.levels) and (tiled or in_memory):
        storage |= {"compression": "zlib", "compressionargs": {"level": 1}}
    first = {"resolution": picture.dpi, "iccprofile": picture.icc, **source.options, **options}
    first["subifds"] = len(picture.levels) if tiled else None
    levels = levels_of(picture.pixels, picture.levels if tiled else (), Path(writer.filehandle.dirname))
    for pixels in (picture.pixels, *levels):
        own = first if pixels is picture.pixels else {"subfiletype": 1, "metadata": options["metadata"] and {}}
        if tiled:
            data: Any = _tiles(pixels, pixels.ndim - 2 - (picture.axes[-1] not in "YX"))
            storage["tile"] = (_TILE, _TILE)
        else:
            data = np.asarray(pixels) if in_memory else in_order(pixels)
        writer.write(data, shape=pixels.shape, dtype=pixels.dtype.name, **(storage | own))


def write(path: Path, pictures: list[Picture], writing: Writing) -> None:
    first = pictures[0]
    named_ome = ".ome." in writing.name
    for_imagej = "ImageJ" in first.native and imagej.holds(first) and not named_ome
    for_ome = not for_imagej and bool(named_ome or "OME" in first.native or first.spacing or first.channel_names)
    size = sum(picture.pixels.size * picture.pixels.dtype.itemsize for picture in pictures)
    big = not for_imagej and (size > _CLASSIC_BYTES or writing.name.endswith(".btf"))
    directories = size <= _CLASSIC_BYTES and not big
    with TiffWriter(path, bigtiff=big, byteorder="<", imagej=for_imagej, ome=False) as writer:
        for picture in pictures:
            source = picture.native.get("TIFF", _Source())
            options: dict[str, Any] = {"software": writing.note.encode(errors="replace") or None, "metadata": None}
            exif_tags = tiff_exif.tags_for(picture.exif, directories and picture is first)
            options["extratags"] = _tags(picture, source) + exif_tags
            if for_imagej:  # past 4 GB, ImageJ lists only the first page
                options |= imagej.options_for(picture) | {"truncate": size > 2**32 - 2**25}
            elif for_ome:
                options["description"] = ome.document(pictures, writing.note) if picture is first else None
            elif source.metadata or len(pictures) > 1 or picture.axes not in ("YX", "YXS", "SYX", "IYX", "IYXS"):
                options["metadata"] = {**source.metadata, "axes": picture.axes}
            _write_picture(writer, picture, options, may_tile=not for_imagej)
    if directories:
        tiff_exif.append_directories(path, first.exif)
