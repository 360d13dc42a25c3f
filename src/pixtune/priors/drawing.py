"""Random patches of clean images, to fit a prior to."""

from collections.abc import Iterable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from pixtune.core.arrays import ChannelAxis, Layout, as_image
from pixtune.core.errors import PixtuneError
from pixtune.core.types import Array
from pixtune.noise.levels import middle_and_contrast
from pixtune.priors.em import Patches
from pixtune.tiling.sampling import sample_planes

Source = tuple[str, ArrayLike, ChannelAxis]
"""An image with the name to call it by in a message, and its channel axis."""


def _samples(image: ArrayLike, channel_axis: ChannelAxis, grey: bool) -> list[Array]:
    """Bounded samples of an image's groups of channels, in units of their contrast."""
    array = as_image(image)
    layout = Layout.of(array.shape, channel_axis)
    samples = [sample_planes(layout.to_planar(array)[..., group, :, :]) for group in layout.groups]
    if grey:
        samples = [sample.mean(axis=1, keepdims=True) for sample in samples]
    return [sample / contrast for sample in samples if (contrast := middle_and_contrast(sample)[1])]


def _draw(sample: Array, side: int, count: int, turn: int, rng: np.random.Generator) -> Array:
    """Rows of patches less their means, in the turn-th of the eight orientations."""
    windows = sliding_window_view(sample, (side, side), axis=(2, 3))
    piece, top, left = (rng.integers(windows.shape[axis], size=count) for axis in (0, 2, 3))
    drawn = np.rot90(windows[piece, :, top, left], turn, axes=(2, 3))[..., :: 1 if turn < 4 else -1]
    return np.moveaxis(drawn - drawn.mean(axis=(2, 3), keepdims=True), 1, -1).reshape(count, side**2 * sample.shape[1])


def draw_patches(
    sources: Iterable[Source], images: int, count: int, side: int | None, grey: bool, rng: np.random.Generator
) -> Patches:
    """An equal share from each of `images` sources, in random order. One source is held at a time."""
    data, filled = None, np.zeros(count, bool)
    shares = np.array_split(rng.permutation(count), max(images, 1))
    for (name, image, channel_axis), slots in zip(sources, shares, strict=False):
        samples = _samples(image, channel_axis, grey)
        for sample, part in zip(samples, np.array_split(slots, max(len(samples), 1)), strict=False):
            channels = sample.shape[1]
            data = data or Patches(count, side or (7 if channels == 3 else 8), channels)
            if channels != data.channels:
                raise PixtuneError(
                    f"{name}: grey and colour images are mixed; ask for a grey prior, or leave one kind out"
                )
            if min(sample.shape[2:]) < data.side:
                raise PixtuneError(f"{name}: smaller than a patch of {data.side}×{data.side}")
            for turn, some in enumerate(np.array_split(part, 8)):
                drawn = _draw(sample, data.side, len(some), turn, rng)
                data.rows[some], filled[some] = drawn, ~np.isnan(drawn).any(axis=1)
    if data is None or not filled.any():
        raise PixtuneError("a prior needs images with some detail in them")
    # Patches with gaps, and those of blank images, give way to repeats of others.
    data.rows[~filled] = data.rows[rng.choice(np.flatnonzero(filled), count - filled.sum())]
    return data
