"""Writing parameter maps."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from pixtune.io.atomic import replacing
from pixtune.io.formats import write
from pixtune.io.picture import Picture

MAP_MARK = ".map-"
_PREVIEW_SIDE = 1024


def _write_preview(path: Path, name: str, picture: Picture) -> None:
    """The middle plane in false colour, with a colour bar."""
    from matplotlib.figure import Figure

    step = -(-max(picture.length("Y"), picture.length("X")) // _PREVIEW_SIDE)
    index = [
        slice(None, None, step) if axis in "YX" else length // 2
        for axis, length in zip(picture.axes, picture.pixels.shape, strict=True)
    ]
    plane = Picture(np.asarray(picture.pixels[*index]), "YX", orientation=picture.orientation).upright().pixels
    figure = Figure(figsize=(8, float(np.clip(7 * plane.shape[0] / plane.shape[1], 2, 12))), layout="constrained")
    axes = figure.add_subplot()
    axes.set_axis_off()
    figure.colorbar(axes.imshow(plane)).set_label(name, parse_math=False)
    with replacing(path) as partial:
        figure.savefig(partial, format="png", dpi=128)


def write_maps(start: Path, source: Picture, maps: Mapping[str, Any], note: str) -> None:
    """A float TIFF and a preview for each parameter, with the source's axes and pixel size."""
    for name, values in maps.items():
        axes, channel_axis = source.axes, source.layout.channel_axis
        if channel_axis is not None:
            axes = axes[:channel_axis] + ("C" if values.ndim == len(axes) else "") + axes[channel_axis + 1 :]
        native = {name: facts for name, facts in source.native.items() if name in ("TIFF", "ImageJ")}
        picture = replace(source.derived(values), axes=axes, samples="L", native=native)
        stem = start.name + MAP_MARK + re.sub(r"[^\w.-]", "_", name)
        write(start.with_name(f"{stem}.tif"), picture, note=note)
        _write_preview(start.with_name(f"{stem}.png"), name, picture)
