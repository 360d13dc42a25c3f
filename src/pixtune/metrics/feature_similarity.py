"""FSIM (Zhang, Zhang, Mou and Zhang, 2011), and FSIMc for colour."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from pixtune.core.arrays import ChannelAxis
from pixtune.core.boxes import block_means
from pixtune.core.types import Array, Map
from pixtune.metrics.base import Metric, check_size, spread_blocks, viewing_block

_YIQ = np.array([[0.299, 0.587, 0.114], [0.596, -0.274, -0.322], [0.211, -0.523, 0.312]], np.float32)
_CONGRUENCY_FLOOR, _GRADIENT_FLOOR, _CHROMA_FLOOR = 0.85, 160.0, 200.0
_CHROMA_POWER = 0.03


def _scharr(plane: Map) -> Map:
    """The difference across, with zeros beyond the border. Its adjoint is its negative."""
    padded = np.pad(plane, 1)
    across = padded[:, 2:] - padded[:, :-2]
    return (3 * (across[:-2] + across[2:]) + 10 * across[1:-1]) / 16


def _likeness(first: Array, second: Array, floor: float) -> tuple[Array, Array]:
    """(2ab + c) / (a² + b² + c), and its slope in b."""
    below = first * first + second * second + floor
    likeness = (2 * first * second + floor) / below
    return likeness, 2 * (first - likeness * second) / below


def _similarity(reference: Array, image: Array, with_gradient: bool) -> tuple[float, Array]:
    """For the planes Y or YIQ, on the scale 0 to 255. The gradient is zero unless it is asked for."""
    from pixtune.metrics.congruency import phase_congruency  # SciPy's FFT is slow to import

    true_congruency = phase_congruency(reference[0])[0]
    congruency, pull_back = phase_congruency(image[0])
    across, down = _scharr(image[0]), _scharr(image[0].T).T
    steepness, true_steepness = np.hypot(across, down), np.hypot(_scharr(reference[0]), _scharr(reference[0].T).T)
    phases, by_congruency = _likeness(true_congruency, congruency, _CONGRUENCY_FLOOR)
    edges, by_steepness = _likeness(true_steepness, steepness, _GRADIENT_FLOOR)
    chromas, by_chromas = _likeness(reference[1:], image[1:], _CHROMA_FLOOR)
    chroma = chromas.prod(axis=0)
    # The real part of the power, as in the authors' program.
    colour = np.abs(chroma) ** _CHROMA_POWER * np.where(chroma < 0, np.float32(math.cos(_CHROMA_POWER * math.pi)), 1)
    weights = np.maximum(true_congruency, congruency) + np.float32(1e-12)  # featureless images weigh all pixels alike
    local, total = phases * edges * colour, float(weights.sum(dtype=np.float64))
    score, gradient = float((local * weights).sum(dtype=np.float64)) / total, np.zeros(image.shape, np.float32)
    if with_gradient:
        by_weight = (congruency > true_congruency) * (local - score)
        by_edge = weights * phases * colour * by_steepness / (steepness + np.float32(1e-6))
        gradient[0] = pull_back(weights * edges * colour * by_congruency + by_weight)
        gradient[0] -= _scharr(by_edge * across) + _scharr((by_edge * down).T).T
        gradient[1:] = _CHROMA_POWER * weights * local * by_chromas * chromas / (chromas * chromas + np.float32(1e-4))
    return score, gradient / total


@dataclass(frozen=True)
class Fsim(Metric):
    """FSIM after averaging `block` × `block` squares; by default, as many as suit the image's size."""

    block: int | None = None
    name = "fsim"
    has_gradient = True

    @property
    def least_side(self) -> int:  # type: ignore[override]
        return 16 * (self.block or 1)

    @property
    def crop(self) -> int:  # type: ignore[override]
        return min(max(64 * (self.block or 1), 96), 512)

    def for_training(self, reference: Array, data_range: float, shape: tuple[int, ...]) -> Self:
        return type(self)(self.block or viewing_block(shape))

    def _scored(self, reference: Array, image: Array, white: float, with_gradient: bool) -> tuple[float, Array]:
        block = self.block or viewing_block(image.shape)
        check_size("FSIM", image, 4 * block)
        mixing = (_YIQ if len(image) == 3 else np.ones((1, 1), np.float32)) * np.float32(255 / white)
        # As in the authors' program, blocks are centred on every block-th pixel, with zeros beyond the border.
        before, (height, width) = (block - 1) // 2, image.shape[1:]

        def shrunk(planes: Array) -> Array:
            padded = np.pad(planes.astype(np.float32), ((0, 0), (before, block), (before, block)))
            return np.tensordot(mixing, block_means(padded, block)[:, : -(-height // block), : -(-width // block)], 1)

        groups = [slice(start, start + len(mixing)) for start in range(0, len(image), len(mixing))]
        scored = [_similarity(shrunk(reference[group]), shrunk(image[group]), with_gradient) for group in groups]
        score = float(np.mean([score for score, _ in scored]))
        if not with_gradient:
            return score, np.empty(0)
        coarse = np.concatenate([np.tensordot(mixing.T, slope, 1) for _, slope in scored]) / len(groups)
        fine = spread_blocks(coarse, block, (len(image), height + before + block, width + before + block))
        return score, fine[:, before : before + height, before : before + width]

    def score(self, reference: Array, image: Array, data_range: float) -> float:
        return self._scored(reference, image, data_range, False)[0]

    def gradient(self, reference: Array, image: Array, data_range: float, mse: float) -> Array:
        return self._scored(reference, image, data_range, True)[1]


def fsim(
    reference: ArrayLike,
    image: ArrayLike,
    *,
    data_range: float | None = None,
    channel_axis: ChannelAxis = "auto",
) -> float:
    """Feature similarity: of phase congruency, of the gradient's size and, for RGB, of chroma (FSIMc).

    Blocks of round(shorter side / 256) pixels are averaged first. See `psnr` for `data_range`.
    """
    return Fsim().compare(reference, image, data_range, channel_axis)
