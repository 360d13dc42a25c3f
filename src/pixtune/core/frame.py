"""The pixels that a filter or a feature works on."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np

from pixtune.core.context import Context
from pixtune.core.errors import PixtuneError
from pixtune.core.types import Array, Planes, Window

Value = TypeVar("Value")


def cut(array: Array, window: Window) -> Array:
    """A window of the last two axes, C-contiguous so that kernels compile once."""
    return np.ascontiguousarray(array[..., window[0], window[1]])


def widened(window: Window, margin: int, shape: tuple[int, ...]) -> Window:
    """The window with this much around it, as far as an array of this shape goes."""
    rows, columns = (
        slice(max(span.start - margin, 0), min(span.stop + margin, length))
        for span, length in zip(window, shape, strict=True)
    )
    return rows, columns


@dataclass(frozen=True, eq=False)
class Frame:
    """A rectangle of an image. Treat its edges as the image's: the caller has added the halo you declared."""

    images: tuple[Planes, ...]
    """The input, then the result of each earlier stage."""

    context: Context

    prepared: Array | None = None
    """What the stage's filter made in `prepare`; its last two axes are height and width."""

    wanted: Window | None = None
    _cache: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False)

    @property
    def image(self) -> Planes:
        return self.images[0]

    @property
    def shape(self) -> tuple[int, int]:
        return self.image.shape[1], self.image.shape[2]

    @property
    def core(self) -> Window:
        """The part that the caller keeps. Results are frame-sized, but need only be finite outside it."""
        return self.wanted or (slice(0, self.shape[0]), slice(0, self.shape[1]))

    def near_core(self, margin: int) -> Window:
        """The core with this much around it, as far as the frame goes."""
        return widened(self.core, margin, self.shape)

    def source(self, number: int) -> Planes:
        """0 is the input, 1 the first stage's result, −1 the latest."""
        if not -len(self.images) <= number < len(self.images):
            raise PixtuneError(f"source {number} names a stage that has not run")
        return self.images[number]

    def crop(self, window: Window, core: Window | None = None) -> "Frame":
        return Frame(
            tuple(cut(image, window) for image in self.images),
            self.context.moved(window[0].start, window[1].start),
            None if self.prepared is None else cut(self.prepared, window),
            core,
        )

    def with_result(self, result: Planes) -> "Frame":
        return replace(self, images=(*self.images, result), prepared=None)

    def shared(self, key: Hashable, compute: Callable[[], Value]) -> Value:
        """Compute once what several features need."""
        if key not in self._cache:
            self._cache[key] = compute()
        return self._cache[key]
