"""What ImageJ and Fiji keep in a TIFF."""

import re
from dataclasses import replace
from typing import Any

from tifffile import TiffPage

from pixtune.io.picture import MICROMETRES, Picture

_OF_VALUES = ("min", "max", "Ranges", "cf", "c0", "c1", "vunit")  # display ranges and calibration


def describe(picture: Picture, metadata: dict[str, Any], page: TiffPage) -> Picture:
    spacing = {"T": metadata["finterval"]} if metadata.get("finterval") else {}
    if unit := MICROMETRES.get(metadata.get("unit", "")):
        spacing |= {axis: unit / dots for axis, dots in zip("XY", page.resolution, strict=True) if dots}
        spacing |= {"Z": unit * metadata["spacing"]} if metadata.get("spacing") else {}
    labels = metadata.get("Labels")
    named = isinstance(labels, list) and picture.length("C") > 1
    options: dict[str, Any] = {"metadata": metadata}
    if picture.samples == "L":
        options |= {"photometric": page.photometric, "colormap": page.colormap} if page.colormap is not None else {}
    return replace(
        picture,
        spacing=spacing,
        channel_names=tuple(metadata["Labels"][: picture.length("C")]) if named else (),
        native={**picture.native, "ImageJ": options},
    )


def holds(picture: Picture) -> bool:
    kinds = {"L": ("uint8", "uint16", "int16", "float32"), "RGB": ("uint8",)}
    return picture.pixels.dtype.name in kinds.get(picture.samples, ()) and bool(
        re.fullmatch("T?Z?C?YXS?", picture.axes)
    )


def _escaped(text: str) -> str:
    """The description is ASCII, in which ImageJ writes µ as \\u00B5."""
    return "".join(letter if letter.isascii() else f"\\u{ord(letter):04X}" for letter in text)


def options_for(picture: Picture) -> dict[str, Any]:
    """For `TiffWriter.write`."""
    options = picture.native["ImageJ"]
    metadata = options["metadata"] | {"axes": picture.axes}
    if picture.is_derived:
        metadata = {key: value for key, value in metadata.items() if key not in _OF_VALUES}
    metadata |= {key: _escaped(value) for key, value in metadata.items() if key.islower() and isinstance(value, str)}
    has_palette = picture.samples == "L" and picture.pixels.dtype.kind == "u"
    return (options if has_palette else {}) | {"metadata": metadata}
