"""What every demosaicing filter has in common."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from pixtune.core.bayer import BayerContext, checked_pattern
from pixtune.core.context import Context, Known, LinearUnits
from pixtune.core.errors import PixtuneError
from pixtune.core.ranges import Range
from pixtune.core.types import Array
from pixtune.filters.base import Filter

WHITE = 255.0
"""The working value of a scene's bright end. The published constants assume it."""

COLOUR_FEATURES = (
    "roughness",
    "saturation",
    "correlation:colour=R",
    "correlation:colour=B",
    "roughness:21",
    "colour-roughness:21",
)
"""What a first candidate shows of how far the colours share their detail."""

_MEASURED = 1 << 14
_GREATEST_RANGE = 1e5  # spans: float32 could not hold the third powers of much more


@dataclass(frozen=True)
class Demosaicer(Filter):
    """A filter from a mosaic to red, green and blue. It reads the pattern's phase from the context's origin."""

    @property
    def parameters(self) -> Mapping[str, Range]:
        return {}

    @property
    def features(self) -> tuple[str, ...]:
        return ()

    def measure(self, sample: Array, known: Known) -> Context:
        """The scale comes from the scene, not from its type, so that a·mosaic + b gives a·result + b."""
        _, channels, rows, columns = sample.shape
        if channels != 1:
            raise PixtuneError("this is a colour image already; a mosaic has one value a pixel")
        pattern = checked_pattern(known.pattern)
        if min(rows, columns) < 2:
            raise PixtuneError(f"a mosaic needs 2×2 pixels to hold every colour, not {rows}×{columns}")
        spread = sample.reshape(-1)[:: sample.size // _MEASURED | 1]
        values = np.sort(spread[np.isfinite(spread)])
        ignored = len(values) // 1000  # hot pixels and stars must not set the scale
        dark, bright = values[[ignored, -1 - ignored]].tolist() if len(values) else (0, 0)
        extreme = float(max(np.nanmax(sample, initial=dark) - dark, dark - np.nanmin(sample, initial=dark)))
        span = max(bright - dark or extreme, extreme / _GREATEST_RANGE) or WHITE
        return BayerContext(units=LinearUnits(dark, span / WHITE), contrast=WHITE, pattern=pattern)

    def tile_size(self, context: Context) -> int | None:
        return 256

    def output_channels(self, channels: int) -> int:
        return 3

    @property
    def align(self) -> int:
        return 2
