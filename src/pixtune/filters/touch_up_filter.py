"""The last stage of a denoiser: a learned mix of what the earlier stages disagree on, band by band."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from msgspec import Meta

from pixtune.core.boxes import gaussian_blur
from pixtune.core.colour import from_opponent, to_opponent
from pixtune.core.context import Context
from pixtune.core.frame import Frame
from pixtune.core.ranges import Range
from pixtune.core.types import Array, Maps, Planes
from pixtune.filters.denoiser import Denoiser

_LIMIT = 3  # times the noise. Unbounded, a small weight on a band would take a share of a bright star.

Band = tuple[int, Annotated[float, Meta(ge=0, le=8)]]


@dataclass(frozen=True)
class TouchUp(Denoiser):
    """latest + Σ weight·band, with weights that may be negative."""

    name = "touch-up"
    bands: Annotated[tuple[Band, ...], Meta(min_length=1, max_length=16)] = ((0, 0.0), (0, 2.0), (-1, 1.0))
    """(source, σ) is blur(source − latest); for the source −1, the latest itself, it is blur(latest) − latest."""

    colour: bool = True
    """Chrominance has weights of its own."""

    def _names(self, band: Band) -> tuple[str, str]:
        source = {0: "input", -1: "smoothing"}.get(band[0], f"stage{band[0]}")
        name = f"{source}_{band[1]:g}" if band[1] else source
        return name, f"{name}_colour" if self.colour else name

    @property
    def parameters(self) -> Mapping[str, Range]:
        return {name: Range(-2, 2) for band in self.bands for name in self._names(band)}

    @property
    def features(self) -> tuple[str, ...]:
        return ("detail:0:source=-1", "detail:0:window=17:source=-1", "change:7", "noise-level")

    def reach(self, context: Context) -> int:
        return 0

    def prepare_reach(self, context: Context) -> int:
        return math.ceil(2.5 * max(sigma for _, sigma in self.bands))

    def prepare(self, frame: Frame) -> Array:
        latest = to_opponent(frame.source(-1))
        gaps = {
            source: to_opponent(frame.source(source)) - latest for source in {source for source, _ in self.bands} - {-1}
        }
        bands = np.stack(
            [
                gaussian_blur(latest, sigma) - latest if source == -1 else gaussian_blur(gaps[source], sigma)
                for source, sigma in self.bands
            ]
        )
        return bands.clip(-_LIMIT, _LIMIT, out=bands)

    def run(self, frame: Frame, maps: Maps) -> Planes:
        assert frame.prepared is not None
        change = np.zeros_like(frame.image)
        for band, planes in zip(self.bands, frame.prepared, strict=True):
            for channel, plane in enumerate(planes):
                change[channel] += maps[self._names(band)[channel > 0]] * plane
        return frame.source(-1) + from_opponent(change)

    def slopes(self, frame: Frame, maps: Maps, gradient: Planes) -> Maps:
        assert frame.prepared is not None
        turned, slopes = to_opponent(gradient), {name: np.zeros(frame.shape, np.float32) for name in maps}
        for band, planes in zip(self.bands, frame.prepared, strict=True):
            for channel, plane in enumerate(planes):
                slopes[self._names(band)[channel > 0]] += turned[channel] * plane
        return slopes
