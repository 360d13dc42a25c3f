"""A piece of an input in working units, with its target and features, ready to be cropped and scored."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from pixtune.core.arrays import fill_gaps
from pixtune.core.context import LinearUnits
from pixtune.core.frame import Frame, cut
from pixtune.core.types import Array, Map, Planes
from pixtune.features.base import Feature
from pixtune.model.stage import feature_tiles
from pixtune.tiling.restorer import to_working
from pixtune.tiling.tiles import Tile, map_tiles
from pixtune.training.recorruption import TRAINING_SHARE, Recorruption

_NUDGE = np.float32(1 / 64)


@dataclass(frozen=True, eq=False)
class TargetNoise:
    """What a noisy target adds to the squared error at each pixel, on average."""

    excess: Map
    input_variance: float

    @classmethod
    def between(cls, image: Array, target: Array, frames: float) -> "TargetNoise":
        """For an input and a target with independent noise, where the target's is 1/(frames − 1) of the input's."""
        excess = np.nan_to_num(np.square(image - target)).mean(axis=0) / frames
        return cls(excess, float(excess.mean()) * (frames - 1))


@dataclass(frozen=True, eq=False)
class Example:
    frame: Frame
    target: Array
    """(channels, height, width) in the user's units, with NaN where the input or the target has a gap."""

    data_range: float
    clipped: bool
    """Results are limited to 0..data_range before scoring, as the targets are."""

    image: int
    """Which of the user's images this comes from."""

    features: Array
    """(features, height, width)"""

    noise: TargetNoise | None = None
    unpaired: Recorruption | None = None
    """The noise of an input that has no target but itself."""

    @property
    def pixels(self) -> int:
        return math.prod(self.frame.shape)

    def _rearranged(self, frame: Frame, take: Callable[[Array], Array]) -> "Example":
        noise = self.noise and replace(self.noise, excess=take(self.noise.excess))
        return replace(self, frame=frame, target=take(self.target), features=take(self.features), noise=noise)

    def crop(self, tile: Tile) -> "Example":
        return self._rearranged(self.frame.crop(tile.outer, tile.inner), lambda array: cut(array, tile.outer))

    def scattered(self, side: int, align: int, rng: np.random.Generator) -> "Example":
        """A square of align × align blocks from all over, for when no pixel depends on its neighbours."""
        count, within = side // align, np.arange(align)
        tops, lefts = (align * rng.integers(length // align, size=(count, 1, count, 1)) for length in self.frame.shape)
        places = ((tops + within[:, None, None]) * self.frame.shape[1] + lefts + within).reshape(2 * (count * align,))

        def gather(array: Array) -> Array:
            return array.reshape(*array.shape[:-2], self.pixels).take(places, axis=-1)

        layers = None if self.frame.prepared is None else gather(self.frame.prepared)
        return self._rearranged(Frame(tuple(map(gather, self.frame.images)), self.frame.context, layers), gather)

    def recorrupted(self, rng: np.random.Generator) -> "Example":
        """An unpaired input, split into a noisier input and a target. Any other example stays as it is."""
        if self.unpaired is None:
            return self
        image, target = self.unpaired.split(self.target, rng)
        frame = replace(self.frame, images=(to_working(image, self.frame.context),))
        noise = TargetNoise.between(image, target, 1 + TRAINING_SHARE)
        return replace(self, frame=frame, target=target, noise=noise, unpaired=None)

    def with_features(self, features: Sequence[Feature], align: int, workers: int | None) -> "Example":
        frame, reach = self.frame, max(feature.reach for feature in features)
        tiles = feature_tiles(frame, reach, align)
        # A copy of the frame, so that what the features share is not kept.
        raw = map_tiles(
            lambda tile, _: np.stack([one.compute(tile) for one in features]), replace(frame), tiles, workers
        )
        return replace(self, features=raw)

    def compared(self, result: Planes, clip: bool = True) -> tuple[Array, Array]:
        """The target and a result as the metric sees them: the frame's core, in the user's units."""
        target = cut(self.target, self.frame.core)
        image = self.frame.context.units.decode(cut(result, self.frame.core), target.dtype)
        if clip and self.clipped:
            np.clip(image, 0, self.data_range, out=image)
        if (gaps := np.isnan(target)).any():
            target = fill_gaps(target.copy())
            image[gaps] = target[gaps]
        return target, image

    def pulled_back(self, gradient: Array, result: Planes, image: Array) -> Planes:
        """From a slope in the `image` that `compared` made of a result, the slope in that result."""
        units, core = self.frame.context.units, cut(result, self.frame.core)
        if isinstance(units, LinearUnits):
            slope = gradient * units.unit
        else:
            slope = gradient * (units.decode(core + _NUDGE, np.float64) - units.decode(core, np.float64)) / _NUDGE
        if self.clipped:
            slope *= (image > 0) & (image < self.data_range)
        whole = np.zeros(result.shape, np.float32)
        whole[:, *self.frame.core] = slope
        return whole
