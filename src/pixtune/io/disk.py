"""Arrays that stay on disk."""

import math
import mmap
import os
import shutil
import tempfile
import weakref
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import numpy as np

from pixtune.core.errors import PixtuneError
from pixtune.core.lazy import Index, LazyArray, bands
from pixtune.core.types import Array
from pixtune.io.picture import Reading


def _mapped(file: IO[bytes], offset: int, shape: tuple[int, ...], dtype: Any, order: Any = "C") -> LazyArray:
    """The file is mapped anew for each access, since the pages of a lasting map count as the process's memory."""

    def view(access: int) -> Array:
        return np.ndarray(shape, dtype, mmap.mmap(file.fileno(), 0, access=access), offset, order=order)

    def read(index: Index) -> Array:
        return view(mmap.ACCESS_READ)[index].copy()

    def write(index: Index, values: Array) -> None:
        view(mmap.ACCESS_WRITE)[index] = np.ma.getdata(values)

    weakref.finalize(view, file.close)
    return LazyArray(tuple(shape), np.dtype(dtype), read, write)


def stored_array(path: Path, offset: int, shape: tuple[int, ...], dtype: Any, order: str = "C") -> LazyArray:
    """Uncompressed values in a file."""
    if offset + math.prod(shape) * np.dtype(dtype).itemsize > path.stat().st_size:
        raise PixtuneError("it is cut short")
    return _mapped(path.open("rb"), offset, shape, dtype, order)


def allocate(reading: Reading, shape: tuple[int, ...], dtype: Any) -> Any:
    """An array to fill: in memory, or if it is large in a file with no name, which no crash can leave behind."""
    if not (reading.scratch and reading.streams(shape, dtype)):
        return np.empty(shape, dtype)
    size = math.prod(shape) * np.dtype(dtype).itemsize
    if size > shutil.disk_usage(reading.scratch).free:
        raise PixtuneError(f"{reading.scratch} has no room for a temporary file of {size / 1e9:.1f} GB")
    file = tempfile.TemporaryFile(dir=reading.scratch)  # noqa: SIM115
    file.truncate(size)
    if hasattr(os, "posix_fallocate"):  # or a full disk would crash a write to the map
        os.posix_fallocate(file.fileno(), 0, size)
    return _mapped(file, 0, shape, dtype)


def in_order(pixels: Any) -> Iterator[Array]:
    """The values in C order, a band at a time."""
    return (np.ascontiguousarray(pixels[band]) for band in bands(pixels.shape))
