"""An orthonormal luminance and chrominance basis, in which white noise stays white."""

import numpy as np

from pixtune.core.types import Planes

OPPONENT = (np.array([[1, 1, 1], [1, 0, -1], [1, -2, 1]]) / np.sqrt([[3], [2], [6]])).astype(np.float32)


def to_opponent(planes: Planes) -> Planes:
    """Luminance, then two chrominances. Grey is returned as it is."""
    return planes if len(planes) == 1 else np.einsum("ij,jyx->iyx", OPPONENT, planes)


def from_opponent(planes: Planes) -> Planes:
    return planes if len(planes) == 1 else np.einsum("ji,jyx->iyx", OPPONENT, planes)
