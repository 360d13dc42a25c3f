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
