"""A user's function as a feature."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from pixtune.core.arrays import float_type
from pixtune.core.frame import Frame
from pixtune.core.types import Array, Map
from pixtune.core.user_code import as_picture, calling, checked_result, label_of
from pixtune.features.base import WHOLE_IMAGE, Feature


@dataclass(frozen=True)
class FunctionFeature(Feature):
    """Your own function of the whole image."""

    name = "function"
    function: Callable[[Array], Any]

    @property
    def label(self) -> str:
        return label_of(self.function)

    def settings(self) -> dict[str, Any]:
        return {"label": self.label}

    @property
    def reach(self) -> int:
        return WHOLE_IMAGE

    def compute(self, frame: Frame) -> Map:
        image = as_picture(frame.context.units.decode(frame.image, float_type(frame.context.dtype)))
        with calling(f"the feature {self.label} failed"):
            return np.ascontiguousarray(checked_result(self.function(image), frame.shape), np.float32)
