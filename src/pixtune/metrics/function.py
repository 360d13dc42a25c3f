"""A user's function as a metric."""

import inspect
import math
from collections.abc import Callable
from contextlib import suppress
from copy import copy
from typing import Any, Self

import numpy as np

from pixtune.core.errors import PixtuneError
from pixtune.core.types import Array
from pixtune.core.user_code import as_picture, calling, label_of
from pixtune.metrics.base import Metric

_TILE_SIDES = (24, 48, 96, 192, 256)


class FunctionMetric(Metric):
    """`function(reference, image)`, which also gets `data_range` and `channel_axis` if it has such arguments."""

    def __init__(self, function: Callable[..., Any], higher_is_better: bool | None = None) -> None:
        self.name = label_of(function)
        self._function, self._direction = function, higher_is_better
        self._optional: set[str] = set()
        with suppress(ValueError):  # compiled functions may have no signature
            self._optional = set(inspect.signature(function).parameters) - set(getattr(function, "keywords", ()))

    def score(self, reference: Array, image: Array, data_range: float) -> float:
        offered = {"data_range": data_range, "channel_axis": -1 if len(image) > 1 else None}
        options = {name: value for name, value in offered.items() if name in self._optional}
        with calling(f"the metric {self.name} failed on {image.shape[1]}×{image.shape[2]} pixels"):
            score = float(self._function(as_picture(reference), as_picture(image), **options))
            if math.isnan(score):
                raise PixtuneError("it returned NaN")
        return score

    def for_training(self, reference: Array, data_range: float, shape: tuple[int, ...]) -> Self:
        """Find the smallest tile that it takes and, from what it makes of more noise, which way is better."""
        noise = (np.std(reference) or data_range) * np.random.default_rng(0).standard_normal(
            reference.shape, np.float32
        )
        near, far = (self.score(reference, reference + size * noise, data_range) for size in (0.03, 0.3))
        if self._direction is None and near == far:
            raise PixtuneError(f"cannot tell whether higher or lower {self.name} is better: say which")
        suited = copy(self)
        suited.higher_is_better = near > far if self._direction is None else self._direction
        suited.least_side = max(reference.shape[1:])
        for side in _TILE_SIDES:
            with suppress(PixtuneError):
                self.score(reference[:, :side, :side], (reference + 0.1 * noise)[:, :side, :side], data_range)
                suited.least_side = side
                break
        suited.crop = max(self.crop, suited.least_side)
        return suited
