"""Choosing the pieces of the user's images to train on, and those to hold out."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from pixtune.core.arrays import as_floats, white_level
from pixtune.core.boxes import block_means
from pixtune.core.errors import PixtuneError
from pixtune.core.frame import Frame
from pixtune.core.types import Array, Window
from pixtune.filters.base import Filter
from pixtune.metrics.base import known_white
from pixtune.model.model import Model
from pixtune.tiling.measuring import context_of
from pixtune.tiling.restorer import to_working, with_no_data_masked
from pixtune.tiling.sampling import sample_planes
from pixtune.tiling.tiles import Tile
from pixtune.training.examples import Example, TargetNoise
from pixtune.training.pairs import Pair, Pairs
from pixtune.training.recorruption import Recorruption

MAX_PIXELS = 12_000_000
"""Beyond this, training takes pieces of the images: a few hundred coefficients need no more."""

_LEAST_PIECE, _LARGEST_PIECE = 256, 512


def random_window(shape: tuple[int, ...], side: int, align: int, rng: np.random.Generator) -> Window:
    """Windows that would overhang are pushed inside, so that borders are seen about as often as the rest."""

    def span(length: int) -> slice:
        loose = int(rng.integers(-side // 4, length - side + side // 4 + 1)) if length > side else 0
        start = max(min(loose, length - side), 0) // align * align
        return slice(start, min(start + side, length))

    return span(shape[0]), span(shape[1])


def _windows(shape: tuple[int, ...], pixels: float, align: int, rng: np.random.Generator) -> list[tuple[Any, Window]]:
    """Planes and windows of (planes..., channels, height, width) that hold about this many pixels."""
    stack, size = shape[:-3], shape[-2:]
    side = max(size) if size[0] * size[1] <= pixels else min(_LARGEST_PIECE, max(math.isqrt(int(pixels)), _LEAST_PIECE))
    count = max(int(pixels / (min(side, size[0]) * min(side, size[1]))), 1)
    planes = rng.permutation(math.prod(stack))
    planes = planes[:count] if side == max(size) else np.resize(planes, count)
    return [(np.unravel_index(plane, stack), random_window(size, side, align, rng)) for plane in planes]


def _white(pair: Pair, truth: Array) -> tuple[float, bool]:
    """The value of white, and whether clean targets keep between 0 and it."""
    clean = pair.target is not None and not pair.frames
    white = pair.known.data_range or known_white(truth if clean else pair.image)
    if white is not None:
        return white, clean and bool(np.nanmin(truth) >= 0 and np.nanmax(truth) <= white)
    sample = sample_planes(truth)
    return white_level(sample if clean or min(sample.shape[-2:]) < 4 else block_means(sample, 4), float, None), False


def make_examples(filter: Filter, after: Model | None, pairs: Pairs, rng: np.random.Generator) -> Iterator[Example]:
    """Examples with no features yet. Each has the context of its whole image."""
    for number, pair in enumerate(pairs.draw(rng)):
        channels = filter.output_channels(pair.layout.channels)
        if not pairs.are_clean and (channels != pair.layout.channels or pair.known.psf is not None):
            raise PixtuneError("only denoising can be learned without clean images: give targets or a degradation")
        planar, truth = pair.planar(channels)
        white, clipped = _white(pair, truth)
        for group in pair.layout.groups:
            context = replace(context_of(after or filter, planar, pair.known, group), dtype=np.dtype(pair.dtype))
            unpaired = Recorruption.of(sample_planes(planar, group), pair.known) if pair.target is None else None
            wanted = group if truth.shape == planar.shape else slice(None)
            align = math.lcm(filter.align, after.align(context) if after else 1)
            for plane, window in _windows(planar.shape, MAX_PIXELS / len(pairs) / len(pair.layout.groups), align, rng):
                block = as_floats(with_no_data_masked(planar[*plane, group, *window], context))
                goal = as_floats(truth[*plane, wanted, *window])
                goal[:, np.isnan(block).any(axis=0)] = np.nan
                if not np.isnan(goal).all():
                    frame = Frame((to_working(block, context),), context.moved(window[0].start, window[1].start))
                    noise = TargetNoise.between(block, goal, pair.frames) if pair.frames else None
                    yield Example(frame, goal, white, clipped, number, np.empty((0, *frame.shape)), noise, unpaired)


def hold_out(
    examples: list[Example], share: float, least_side: int, align: int, seed: int
) -> tuple[list[Example], list[Example]]:
    """Split into training and held-out examples: by image, or with under four, a strip of each."""
    images = sorted({example.image for example in examples})
    if len(images) < 4 and all(max(example.frame.shape) >= 2 * least_side for example in examples):
        halves = [_split(example, share, least_side, align) for example in examples]
        return [half[0] for half in halves], [half[1] for half in halves]
    if len(images) < 2:
        raise PixtuneError(f"to hold data out, training needs two images, or one that is {2 * least_side} pixels long")
    held = set(
        np.random.default_rng(seed).permutation(images)[: min(max(round(share * len(images)), 1), len(images) - 1)]
    )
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
