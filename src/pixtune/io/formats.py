"""Reading and writing any format. Each has a module with `read` and `write`, imported on first use."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from pixtune.core.arrays import as_image
from pixtune.core.errors import PixtuneError
from pixtune.core.extras import require
from pixtune.io.atomic import is_zarr, replacing
from pixtune.io.picture import Picture, Reading, Writing


@dataclass(frozen=True)
class Format:
    name: str
    module_name: str
    suffixes: tuple[str, ...]

    dtypes: tuple[str, ...] | None = None
    """None means any."""

    samples: tuple[str, ...] | None = None
    """The kinds of pixel that a format of single pictures holds. None means any stack of any kind."""

    longest_side: float = np.inf
    holds_several: bool = False
    needs: str | None = None

    @property
    def holds_floats(self) -> bool:
        return self.dtypes is None

    @property
    def module(self) -> ModuleType:
        if self.needs:
            require(self.needs)
        return import_module(f"pixtune.io.{self.module_name}")

    def objection(self, pictures: Sequence[Picture]) -> str | None:
        """What there is in these pictures that this format cannot hold."""
        if len(pictures) > 1 and not self.holds_several:
            return f"{len(pictures)} images"
        picture = pictures[0]
        if self.dtypes and picture.pixels.dtype.name not in self.dtypes:
            return f"{picture.pixels.dtype.name} pixels"
        if self.samples and picture.pixels.size > np.prod([picture.length(axis) for axis in "YXS"]):
            return f"a stack of shape {picture.pixels.shape}"
        if self.samples and picture.samples not in self.samples:
            return "transparency" if picture.samples in ("LA", "RGBA") else f"the channels {picture.samples}"
        if max(picture.length("Y"), picture.length("X")) > self.longest_side:
            return f"more than {self.longest_side} pixels a side"
        return None


_FITS = tuple(stem + packing for stem in (".fits", ".fit", ".fts") for packing in ("", ".gz", ".fz"))
_OME = (".ome.tif", ".ome.tiff", ".ome.zarr")
FORMATS = (
    Format("PNG", "png", (".png",), ("uint8", "uint16"), ("L", "LA", "RGB", "RGBA"), 1_000_000),
    Format("JPEG", "photo", (".jpg", ".jpeg", ".jpe", ".jfif"), ("uint8",), ("L", "RGB", "CMYK"), 65_500),
    Format("WebP", "photo", (".webp",), ("uint8",), ("L", "LA", "RGB", "RGBA"), 16_383),
    Format("TIFF", "tiff", (".tif", ".tiff", ".btf", ".ome.tif", ".ome.tiff"), holds_several=True),
    Format("FITS", "fits", (*_FITS, ".fz"), holds_several=True, needs="astropy"),
    Format("npy", "npy", (".npy",)),
    Format("Zarr", "zarr", (".zarr", ".ome.zarr"), holds_several=True, needs="zarr"),
)
SUFFIXES = tuple(suffix for format in FORMATS for suffix in format.suffixes)


def format_of(path: Path) -> Format:
    for format in FORMATS:
        if path.name.lower().endswith(format.suffixes) or (format.name == "Zarr" and is_zarr(path)):
            return format
    names = ", ".join(format.name for format in FORMATS)
    raise PixtuneError(f"{path}: the name does not end like that of an image in a known format ({names})")


def without_suffix(name: str) -> str:
    """A file's name without its format's ending, which may be double, as in .ome.tif or .fits.gz."""
    return name[: len(name) - max((len(suffix) for suffix in SUFFIXES if name.lower().endswith(suffix)), default=0)]


def with_suffix(path: Path, suffix: str) -> Path:
    return path.with_name(without_suffix(path.name) + suffix)


def read_all(path: str | os.PathLike[str], reading: Reading | None = None) -> list[Picture]:
    """Every image in a file, as it is stored. Most files have one."""
    path = Path(path)
    try:
        path.stat()
    except OSError as error:
        raise PixtuneError(f"{path}: {error.strerror}") from None
    format = format_of(path)
    try:
        pictures = format.module.read(path, reading or Reading())
        if not pictures:
            raise PixtuneError("it holds no image")
        for picture in pictures:
            as_image(picture.pixels, lazy=True)
    except PixtuneError as error:
        raise PixtuneError(f"{path}: {error}") from error
    except Exception as error:  # decoders raise anything on a damaged file
        cause = getattr(error, "strerror", None) or f"damaged, cut short or not a {format.name} file ({error})"
        raise PixtuneError(f"{path}: {cause}") from error
    return pictures


def read(path: str | os.PathLike[str], max_pixels: float | None = None) -> Picture:
    """A file's first image, in memory and the way up that a viewer shows it, with its colours last."""
    picture = read_all(path, Reading(max_pixels))[0].upright()
    if "S" not in picture.axes:
        return picture
    pixels = np.moveaxis(picture.pixels, picture.axes.index("S"), -1)
    return replace(picture, pixels=pixels, axes=picture.axes.replace("S", "") + "S", levels=())


def check_fit(path: Path, pictures: Sequence[Picture]) -> None:
    """Refuse pictures that a file of this name cannot hold. Only their pixels' shape and type are looked at."""
    format = format_of(path)
    if objection := format.objection(pictures):
        others = [other.suffixes[0] for other in FORMATS if not other.objection(pictures)]
        raise PixtuneError(f"{path}: {format.name} cannot hold {objection}; {others[0]} can")
    for picture in pictures if path.name.lower().endswith(_OME) else ():
        axes = picture.named_axes.replace("S", "C") if format.name == "Zarr" else picture.named_axes
        if len(set(axes) & set("TZCYXS")) < len(axes) and not {"OME", "Zarr"} & picture.native.keys():
            raise PixtuneError(f"{path}: OME cannot hold the axes {picture.axes}; a name without .ome can")
        if format.name == "TIFF" and picture.pixels.dtype.name in ("float16", "int64", "uint64"):
            raise PixtuneError(f"{path}: OME cannot hold {picture.pixels.dtype.name} pixels; a name without .ome can")
    if format.needs:
        require(format.needs)


def write(path: str | os.PathLike[str], pictures: Any, *, note: str = "", quality: int = 95) -> None:
    """Write a picture, a list of them or a bare array, whole or not at all. `note` says what made the file."""
    path = Path(path)
    pictures = pictures if isinstance(pictures, list) else [pictures]
    pictures = [picture if isinstance(picture, Picture) else Picture.of(picture) for picture in pictures]
    check_fit(path, pictures)
    format = format_of(path)
    # Viewers differ in which formats' orientation tags they obey, so a tag is kept only within its own format.
    pictures = [picture if format.name in picture.native else picture.upright() for picture in pictures]
    with replacing(path) as partial:
        format.module.write(partial, pictures, Writing(path.name.lower(), format.name, note, quality))
