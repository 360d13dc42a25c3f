"""Training pairs in working units, with their features, ready to be cropped."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pixtune.core.arrays import ChannelAxis, Layout, as_floats, as_image, fill_gaps, white_level
from pixtune.core.context import Known, LinearUnits
from pixtune.core.errors import PixtuneError
from pixtune.core.frame import Frame, cut
from pixtune.core.types import Array, Planes, Window
from pixtune.features.base import Feature
from pixtune.filters.base import Filter
from pixtune.filters.running import prepared
from pixtune.metrics.base import known_white
from pixtune.model.model import Model
from pixtune.model.stage import FEATURE_TILE
from pixtune.tiling.restorer import context_of, to_working
from pixtune.tiling.tiles import Tile, map_tiles, tile_grid

MAX_PIXELS = 12_000_000
"""Beyond this, training takes pieces of the images: a few hundred coefficients need no more."""

_PIECE = 512
_NUDGE = np.float32(1 / 64)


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

    def crop(self, tile: Tile) -> "Example":
        frame = self.frame.crop(tile.outer, tile.inner)
        return replace(self, frame=frame, target=cut(self.target, tile.outer), features=cut(self.features, tile.outer))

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

    def scattered(self, side: int, align: int, rng: np.random.Generator) -> "Example":
        """A square of align × align blocks from all over, for when no pixel depends on its neighbours."""
        count, within = side // align, np.arange(align)
        tops, lefts = (align * rng.integers(length // align, size=(count, 1, count, 1)) for length in self.frame.shape)
        places = ((tops + within[:, None, None]) * self.frame.shape[1] + lefts + within).reshape(2 * (count * align,))

        def gather(array: Array) -> Array:
            return array.reshape(*array.shape[:-2], math.prod(self.frame.shape)).take(places, axis=-1)

        layers = None if self.frame.prepared is None else gather(self.frame.prepared)
        frame = Frame(tuple(map(gather, self.frame.images)), self.frame.context, layers)
        return replace(self, frame=frame, target=gather(self.target), features=gather(self.features))


def random_window(shape: tuple[int, ...], side: int, align: int, rng: np.random.Generator) -> Window:
    """Windows that would overhang are pushed inside, so that borders are seen about as often as the rest."""
    starts = (
        int(
            np.clip(
                rng.integers(-side // 4, length - side + side // 4 + 1) if length > side else 0,
                0,
                max(length - side, 0),
            )
        )
        for length in shape
    )
    rows, columns = (
        slice(start // align * align, min(start // align * align + side, length))
        for start, length in zip(starts, shape, strict=True)
    )
    return rows, columns


def _windows(shape: tuple[int, ...], pixels: float, align: int, rng: np.random.Generator) -> list[tuple[Any, Window]]:
    """Planes and windows of (planes..., channels, height, width) that hold about this many pixels."""
    stack, size = shape[:-3], shape[-2:]
    side = max(size) if size[0] * size[1] <= pixels else min(_PIECE, max(math.isqrt(int(pixels)), 256))
    count = max(int(pixels / (min(side, size[0]) * min(side, size[1]))), 1)
    planes = rng.permutation(math.prod(stack))
    planes = planes[:count] if side == max(size) else np.resize(planes, count)
    return [(np.unravel_index(plane, stack), random_window(size, side, align, rng)) for plane in planes]


def _planar_pair(
    number: int, image: ArrayLike, target: ArrayLike, filter: Filter, axis: ChannelAxis
) -> tuple[Layout, Array, Array]:
    source, truth = as_image(image), as_image(target)
    layout = Layout.of(source.shape, axis)
    planar = layout.to_planar(source)
    channels = filter.output_channels(layout.channels)
    wanted = layout.from_planar(np.broadcast_to(0, (*planar.shape[:-3], channels, *planar.shape[-2:]))).shape
    if truth.shape != wanted:
        raise PixtuneError(
            f"input {number} has the shape {source.shape}, so its target needs {wanted}, not {truth.shape}"
        )
    return (
        layout,
        planar,
        (layout if channels == layout.channels else Layout.of(truth.shape)).to_planar(truth),
    )


def make_examples(
    filter: Filter,
    after: Model | None,
    pairs: Sequence[tuple[ArrayLike, ArrayLike, Known]],
    channel_axis: ChannelAxis,
    rng: np.random.Generator,
) -> Iterator[Example]:
    """Examples with no features yet. Each has the context of its whole image."""
    for number, (image, target, known) in enumerate(pairs):
        layout, planar, truth = _planar_pair(number, image, target, filter, channel_axis)
        white = known.data_range or known_white(truth)
        clipped = white is not None and bool(np.nanmin(truth) >= 0 and np.nanmax(truth) <= white)
        for group in layout.groups:
            context = context_of(after or filter, planar[..., group, :, :], known)
            wanted = group if truth.shape == planar.shape else slice(None)
            align = math.lcm(filter.align, after.align(context) if after else 1)
            for plane, window in _windows(planar.shape, MAX_PIXELS / len(pairs) / len(layout.groups), align, rng):
                block, goal = planar[*plane, group, *window], as_floats(truth[*plane, wanted, *window])
                goal[:, np.isnan(as_floats(block)).any(axis=0)] = np.nan
                if not np.isnan(goal).all():
                    frame = Frame((to_working(block, context),), context.moved(window[0].start, window[1].start))
                    level = white or white_level(goal, goal.dtype, None)
                    yield Example(frame, goal, level, clipped, number, np.empty((0, *frame.shape), np.float32))


def with_features(
    example: Example, filter: Filter, after: Model | None, features: Sequence[Feature], workers: int | None
) -> Example:
    """Run the earlier stages and all else that no parameter of this one affects."""
    frame = after.run_stages(example.frame, workers)[0] if after else example.frame
    frame = prepared(filter, frame, workers)
    if not features:
        return replace(example, frame=frame)
    reach = max(feature.reach for feature in features)
    tiles = tile_grid(frame.shape, frame.context, FEATURE_TILE, reach, filter.align)
    raw = map_tiles(lambda tile, _: np.stack([feature.compute(tile) for feature in features]), frame, tiles, workers)
    return replace(example, frame=frame, features=raw)


def hold_out(
    examples: list[Example], share: float, least_side: int, align: int, rng: np.random.Generator
) -> tuple[list[Example], list[Example]]:
    """Split into training and held-out examples: by image, or with under four, a strip of each."""
    images = sorted({example.image for example in examples})
    if len(images) < 4 and all(max(example.frame.shape) >= 2 * least_side for example in examples):
        halves = [_split(example, share, least_side, align) for example in examples]
        return [half[0] for half in halves], [half[1] for half in halves]
    if len(images) < 2:
        raise PixtuneError(f"to hold data out, training needs two images, or one that is {2 * least_side} pixels long")
    held = set(rng.permutation(images)[: min(max(round(share * len(images)), 1), len(images) - 1)])
    return [e for e in examples if e.image not in held], [e for e in examples if e.image in held]


def _split(example: Example, share: float, least_side: int, align: int) -> tuple[Example, Example]:
    shape = example.frame.shape
    axis = int(shape[1] > shape[0])
    middle = min(max(int(shape[axis] * (1 - share)), least_side), shape[axis] - least_side) // align * align
    other = slice(0, shape[1 - axis])
    first, second = (
        example.crop(Tile.around((other, span) if axis else (span, other), 0, shape))
        for span in (slice(0, middle), slice(middle, shape[axis]))
    )
    return first, second
