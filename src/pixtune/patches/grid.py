"""Where reference patches sit."""

from functools import cache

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


@cache
def _slant(period: int, side: int) -> int:
    """The shift from row to row that spreads a lattice most evenly while its patches still cover every pixel."""
    rows, near = np.arange(1, period + 1), np.arange(side)

    def spacing(slant: int) -> int:
        across = rows * slant % period
        return int((rows**2 + np.minimum(across, period - across) ** 2).min())

    return max(
        (slant for slant in range(period) if len(np.unique((near[:, None] * slant + near) % period)) == period),
        key=spacing,
    )


def patch_lattice(frame: Frame, step: float, side: int, seed: int) -> tuple[Array, Array]:
    """Rows and columns, one pair a patch, of patches that cover the frame with one for every step² pixels.

    The lattice is slanted to be nearly hexagonal, which scores as well as a jittered square grid with 40% more
    patches. It is keyed to the whole image, so that tiles agree; each seed moves and mirrors it. Patches lie
    at most `side` pixels outside the frame.
    """
    period = min(round(step * step), side * side)
    slant = _slant(period, side) * (-1) ** seed
    before, after = side - 1 - side // 2, side // 2
    top, left = frame.context.origin
    rows = np.arange(-before, frame.shape[0] + after)[:, None]
    firsts = (before - left - (rows + top) * slant + 3 * seed) % period - before
    columns = firsts + np.arange(0, frame.shape[1] + side, period)
    inside = columns < frame.shape[1] + after
    return np.broadcast_to(rows, columns.shape)[inside], columns[inside]
