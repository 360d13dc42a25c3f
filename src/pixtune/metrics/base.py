"""The contract that every metric keeps."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from pixtune.core.arrays import ChannelAxis, Layout, as_floats, as_image, fill_gaps
from pixtune.core.errors import PixtuneError
from pixtune.core.types import Array


def known_white(reference: Array) -> float | None:
    """255 for uint8; for other integers, the top of the fewest bits that hold them; None for floats."""
    if reference.dtype.kind == "f":
        return None
    largest = max(int(reference.max()), -int(reference.min()), 255)
    return float(2 ** largest.bit_length() - 1)


def check_size(name: str, image: Array, least: int) -> None:
    if min(image.shape[1:]) < least:
        raise PixtuneError(f"{name} needs {least}×{least} pixels or more, not {image.shape[1]}×{image.shape[2]}")


def spread_blocks(coarse: Array, size: int, shape: tuple[int, ...]) -> Array:
    """The adjoint of `block_means`."""
    fine = np.zeros(shape, np.float32)
    blocks = (coarse / size**2).repeat(size, -2).repeat(size, -1)
    fine[..., : blocks.shape[-2], : blocks.shape[-1]] = blocks
    return fine


def viewing_block(shape: tuple[int, ...]) -> int:
    """The side of the blocks that Wang's rule averages, as a viewer's eye would: round(shorter side / 256)."""
    return max(int(min(shape[-2:]) / 256 + 0.5), 1)


class Metric(ABC):
    """Scores (channels, height, width) floats in the user's units."""

    name: str
    higher_is_better = True
    has_gradient = False

    pointwise = False
    """The score does not depend on where the pixels are."""

    least_side = 16
    """The side of the smallest image or tile worth scoring."""

    crop = 96
    """The side of a training crop on which the metric means what it does on a whole image."""

    @abstractmethod
    def score(self, reference: Array, image: Array, data_range: float) -> float: ...

    def for_training(self, reference: Array, data_range: float, shape: tuple[int, ...]) -> "Metric":
        """The metric for crops of images of this shape. `reference` is a piece of one."""
        return self

    def pooled(self, crops: Sequence[tuple[Array, Array]], data_range: float) -> float:
        """One image's score, judged from (reference, image) crops of it."""
        return float(np.mean([self.score(reference, image, data_range) for reference, image in crops]))

    def gradient(self, reference: Array, image: Array, data_range: float, mse: float) -> Array:
        """The slope of the score in each value of a crop. `mse` is that of the whole image it comes from."""
        raise NotImplementedError

    def compare(
        self,
        reference: ArrayLike,
        image: ArrayLike,
        data_range: float | None = None,
        channel_axis: ChannelAxis = "auto",
    ) -> float:
        """`score` for users' arrays. Alpha is left out, and a stack counts as one image of many channels."""
        truth, other = as_image(reference), as_image(image)
        if truth.shape != other.shape:
            raise PixtuneError(f"the reference has the shape {truth.shape}, but the image has {other.shape}")
        white = known_white(truth) if data_range is None else data_range
        if white is None or not 0 < white < np.inf:
            raise PixtuneError(f"{self.name} needs data_range, the value of white, such as 1.0 or 255")
        return self._score_arrays(truth, other, Layout.of(truth.shape, channel_axis), white)

    def _score_arrays(self, truth: Array, other: Array, layout: Layout, white: float) -> float:
        first, second = (
            as_floats(layout.to_planar(array)[..., : layout.groups[-1].stop, :, :]) for array in (truth, other)
        )
        first, second = (planar.reshape(-1, *planar.shape[-2:]) for planar in (first, second))
        if np.isnan(first.sum() + second.sum()):
            return self._score_with_gaps(first, second, np.isnan(first) | np.isnan(second), white)
        return self.score(first, second, white)

    def _score_with_gaps(self, reference: Array, image: Array, gaps: Array, data_range: float) -> float:
        if gaps.all():
            raise PixtuneError("the two images have no finite pixel in common")
        reference[gaps] = image[gaps] = np.nan
        return self.score(fill_gaps(reference), fill_gaps(image), data_range)
