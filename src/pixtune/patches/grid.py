"""Where reference patches sit."""

import numpy as np

from pixtune.core.frame import Frame
from pixtune.core.types import Array


def reference_grid(frame: Frame, step: int, radius: int) -> tuple[Array, Array]:
    """Rows and columns of every step-th pixel that lies within `radius` of the frame's core.

    They are counted from the whole image's corner, so that tiles agree. One that falls just past the frame
    is pulled onto its edge, so no pixel is more than step // 2 from a reference.
    """
    axes = []
    for origin, length, core in zip(frame.context.origin, frame.shape, frame.core, strict=True):
        places = np.arange(-origin % step - step, length + step, step)
        places = np.unique(places[(places >= -(step // 2)) & (places < length + step // 2)].clip(0, length - 1))
        axes.append(places[(places >= core.start - radius) & (places < core.stop + radius)])
    return axes[0], axes[1]


def jittered_grid(frame: Frame, step: int, side: int, seed: int) -> tuple[Array, Array]:
    """Rows and columns, one pair a patch, of patches that cover the frame without leaving a regular pattern.

    There is one in each step × step cell, moved by a hash of the cell's position in the whole image and of
    the seed. They lie at most `side` pixels outside the frame. Needs step <= side.
    """
    play = min(step, side - step + 1)  # any more could leave a gap between neighbours
    rows, columns = (
        np.arange(-((origin + seed) % step) - side // step * step, length + side // 2, step)
        for origin, length in zip(frame.context.origin, frame.shape, strict=True)
    )
    top, left = frame.context.origin
    mixed = ((rows[:, None] + top) * 0x9E3779B1 + (columns + left) * 0x85EBCA6B + seed * 0xC2B2AE35).astype(np.uint32)
    mixed = (mixed ^ mixed >> 15) * np.uint32(0x2C1B3C6D)
    mixed ^= mixed >> 13
    rows, columns = rows[:, None] + (mixed >> 8) % play, columns + (mixed >> 20) % play
    before, after = side - 1 - side // 2, side // 2
    touching = (
        (rows >= -before) & (rows < frame.shape[0] + after) & (columns >= -before) & (columns < frame.shape[1] + after)
    )
    return rows[touching], columns[touching]
