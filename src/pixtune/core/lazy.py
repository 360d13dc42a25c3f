"""Arrays whose values are fetched only when a part is asked for."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from pixtune.core.types import Array

Index = tuple[int | slice, ...]
"""One entry for every axis."""

_BAND = 1 << 22


class LazyArray(ABC):
    shape: tuple[int, ...]
    dtype: np.dtype[Any]

    @abstractmethod
    def __getitem__(self, index: Index) -> Array: ...

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def __setitem__(self, index: Index, values: Array) -> None:
        raise TypeError("this array is read-only")

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.asarray(self[(slice(None),) * self.ndim], dtype)


@dataclass(eq=False)
class LazyView(LazyArray):
    """Values that come from, and perhaps go to, other arrays."""

    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    read: Callable[[Index], Array]
    write: Callable[[Index, Array], None] | None = None

    def __getitem__(self, index: Index) -> Array:
        return self.read(index)

    def __setitem__(self, index: Index, values: Array) -> None:
        assert self.write, "this view is read-only"
        self.write(index, values)


def is_dask(array: Any) -> bool:
    return type(array).__module__.startswith("dask.")


def pointwise(function: Callable[..., Array], dtype: Any, *arrays: Any) -> Any:
    """A pixel-by-pixel function of arrays of one shape, which is lazy if any of them is."""
    if all(isinstance(array, np.ndarray) for array in arrays):
        return function(*arrays)
    if is_dask(arrays[0]):
        return arrays[0].map_blocks(function, *arrays[1:], meta=np.empty((0,) * arrays[0].ndim, dtype))
    return LazyView(arrays[0].shape, np.dtype(dtype), lambda index: function(*(array[index] for array in arrays)))


def moveaxis(array: Any, source: int, destination: int) -> Any:
    """`np.moveaxis`, for lazy arrays too."""
    if not isinstance(array, LazyArray):
        return np.moveaxis(array, source, destination)
    order = [axis for axis in range(array.ndim) if axis != source % array.ndim]
    order.insert(destination % array.ndim, source % array.ndim)

    def stored(index: Index) -> tuple[Index, Array]:
        """The index in `array`, and the place there of each axis that it keeps."""
        kept = [axis for axis, part in zip(order, index, strict=True) if isinstance(part, slice)]
        return tuple(index[at] for at in np.argsort(order)), np.argsort(np.argsort(kept))

    def read(index: Index) -> Array:
        index, places = stored(index)
        return array[index].transpose(places)

    def write(index: Index, values: Array) -> None:
        index, places = stored(index)
        array[index] = values.transpose(np.argsort(places))

    return LazyView(tuple(array.shape[axis] for axis in order), array.dtype, read, write)


def with_channel_axis(array: Any) -> Any:
    """`array[..., None, :, :]`, for lazy arrays too."""
    if not isinstance(array, LazyArray):
        return array[..., None, :, :]

    def read(index: Index) -> Array:
        values = array[*index[:-3], *index[-2:]]
        return values[..., None, :, :] if isinstance(index[-3], slice) else values

    def write(index: Index, values: Array) -> None:
        array[*index[:-3], *index[-2:]] = values[..., 0, :, :] if isinstance(index[-3], slice) else values

    return LazyView((*array.shape[:-2], 1, *array.shape[-2:]), array.dtype, read, write)


def bands(shape: tuple[int, ...]) -> Iterator[Index]:
    """Slices of a few million values each, which cover an array in C order."""
    axis = next(axis for axis in range(len(shape)) if math.prod(shape[axis + 1 :]) <= _BAND)
    step = _BAND // math.prod(shape[axis + 1 :])
    rest = (slice(None),) * (len(shape) - axis - 1)
    for leading in np.ndindex(shape[:axis]):
        for start in range(0, shape[axis], step):
            yield (*(slice(at, at + 1) for at in leading), slice(start, min(start + step, shape[axis])), *rest)
