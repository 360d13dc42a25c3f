"""Arrays as pictures that a page can hold. NaN is transparent, and nothing is compressed with loss."""

import base64
import io
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import to_hex, to_rgb
from matplotlib.ticker import MaxNLocator
from PIL import Image

from pixtune.core.ranges import Range
from pixtune.core.types import Array, Maps

_FEW_COLOURS = {2: ["#ff8000", "#0080ff"], 3: ["#ff0000", "#00ff00", "#0000ff"]}  # each mixture is its own colour


@dataclass(frozen=True)
class Picture:
    label: str
    uri: str
    colours: Sequence[str] = ()
    """The colour bar, from left to right."""

    ticks: Sequence[tuple[float, float]] = ()
    """Values on the colour bar, each with its place from 0 to 1."""

    legend: Sequence[tuple[str, str]] = ()
    """Names and their colours."""


def data_uri(content: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def _encoded(fractions: Array) -> str:
    """From (1 or 3, rows, columns), where 0 is black and 1 is white."""
    rgba = np.empty((*fractions.shape[1:], 4), np.uint8)
    rgba[..., :3] = np.moveaxis(np.rint(255 * np.nan_to_num(fractions).clip(0, 1)), 0, -1)
    rgba[..., 3] = np.where(np.isnan(fractions).any(axis=0), 0, 255)
    webp = io.BytesIO()
    Image.fromarray(rgba).save(webp, "webp", lossless=True, method=1, quality=0)
    return data_uri(webp.getvalue(), "image/webp")


def percentiles(values: Array, tail: float) -> tuple[float, float]:
    """The limits that leave out this percentage at each end. Gaps do not count."""
    finite = values[np.isfinite(values)]
    low, high = np.percentile(finite, [tail, 100 - tail]) if finite.size else (0, 0)
    return float(low), float(high)


def display_range(image: Array, result: Array, white: float | None) -> Range:
    """From zero to white if the scene fills enough of that; else the scene's own range, with room for its noise."""
    ends = *percentiles(result, 0.2), *percentiles(image, 5)
    low, high = min(ends), max(ends)
    if white and high - low > white / 3 and low > -white / 3 and high < white * 4 / 3:
        return Range(0, white)
    margin = 0 if low < high else abs(low) or 1
    return Range(low - margin, high + margin)


def photograph(label: str, planes: Array, shown: Range) -> Picture:
    return Picture(label, _encoded(shown.fraction(planes)))


def difference(label: str, planes: Array) -> Picture:
    """Mid-grey is zero."""
    limit = float(f"{percentiles(np.abs(planes), 0.5)[1]:.2g}") or 1.0
    return Picture(label, _encoded(0.5 + planes / (2 * limit)), ("#000", "#fff"), ((-limit, 0), (0, 0.5), (limit, 1)))


def map_range(values: Array, limits: Range) -> Range:
    """The part of a parameter's range that a map uses."""
    low, high = percentiles(values, 0.5)
    return Range(low, high, limits.log) if low < high else Range(limits.low, limits.high, limits.log)


def parameter_map(label: str, values: Array, shown: Range, whole: bool) -> Picture:
    colours = colormaps["viridis"]
    planes = np.moveaxis(colours(shown.fraction(values))[..., :3], -1, 0)
    bar = [to_hex(colour) for colour in colours(np.linspace(0, 1, 17))]
    return Picture(label, _encoded(np.where(np.isnan(values), np.nan, planes)), bar, _ticks(shown, whole))


def _ticks(shown: Range, whole: bool) -> list[tuple[float, float]]:
    if shown.log and shown.high > 3 * shown.low:
        values = [float(f"{value:.2g}") for value in shown.at(np.linspace(0, 1, 4))]
    else:
        round_values = MaxNLocator(6, steps=[1, 2, 5, 10], integer=whole).tick_values(shown.low, shown.high)
        values = [float(value) for value in round_values if shown.low <= value <= shown.high]
    return [(value, float(shown.fraction(value).clip(0, 1))) for value in values]


def blend_map(label: str, shares: Maps) -> Picture:
    """Each member of a blend has a colour, and the colours are mixed as the members' results are."""
    count = len(shares)
    colours = _FEW_COLOURS.get(count) or [to_hex(colour) for colour in colormaps["hsv"](np.arange(count) / count)]
    mixed = np.einsum("mc,myx->cyx", [to_rgb(colour) for colour in colours], list(shares.values()))
    lifted = mixed / mixed.max(axis=0) ** 0.7  # an even mixture would be dark
    return Picture(label, _encoded(lifted), legend=list(zip(shares, colours, strict=True)))
