"""Names for the array shapes used throughout."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

Planes = NDArray[np.float32]
"""(channels, height, width), C-contiguous and finite, in a context's working units."""

Map = NDArray[np.float32]
"""(height, width), C-contiguous: one number a pixel."""

Maps = Mapping[str, Map]

Window = tuple[slice, slice]
"""Rows and columns, each with an explicit start and stop."""
