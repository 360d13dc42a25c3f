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

STREAM_BYTES = 64 << 20


def streams(scratch: Path | None, shape: tuple[int, ...], dtype: Any) -> bool:
    """Whether such an array stays on disk: it is large, and there is a folder for temporary files."""
    return scratch is not None and math.prod(shape) * np.dtype(dtype).itemsize > STREAM_BYTES


class DiskArray(LazyArray):
    """The file is mapped anew for each access, since the pages of a lasting map count as the process's memory."""

    def __init__(self, file: IO[bytes], offset: int, shape: tuple[int, ...], dtype: Any, order: Any = "C") -> None:
        self.shape, self.dtype = tuple(shape), np.dtype(dtype)
        self._file, self._offset, self._order = file, offset, order
        weakref.finalize(self, file.close)

    def _view(self, access: int) -> Array:
        pages = mmap.mmap(self._file.fileno(), 0, access=access)
        return np.ndarray(self.shape, self.dtype, pages, self._offset, order=self._order)

    def __getitem__(self, index: Index) -> Array:
        return self._view(mmap.ACCESS_READ)[index].copy()

    def __setitem__(self, index: Index, values: Array) -> None:
        self._view(mmap.ACCESS_WRITE)[index] = np.ma.getdata(values)


def stored_array(path: Path, offset: int, shape: tuple[int, ...], dtype: Any, order: str = "C") -> LazyArray:
    """Uncompressed values in a file."""
    if offset + math.prod(shape) * np.dtype(dtype).itemsize > path.stat().st_size:
        raise PixtuneError("it is cut short")
    return DiskArray(path.open("rb"), offset, shape, dtype, order)


def allocate(scratch: Path | None, shape: tuple[int, ...], dtype: Any) -> Any:
    """An array to fill: in memory, or if it is large in a file with no name, which no crash can leave behind."""
    if not (scratch and streams(scratch, shape, dtype)):
        return np.empty(shape, dtype)
    size = math.prod(shape) * np.dtype(dtype).itemsize
    if size > shutil.disk_usage(scratch).free:
        raise PixtuneError(f"{scratch} has no room for a temporary file of {size / 1e9:.1f} GB")
    file = tempfile.TemporaryFile(dir=scratch)  # noqa: SIM115
    file.truncate(size)
    if hasattr(os, "posix_fallocate"):  # or a full disk would crash a write to the map
        os.posix_fallocate(file.fileno(), 0, size)
    return DiskArray(file, 0, shape, dtype)


def copy_into(target: Any, pixels: Any) -> Any:
    """`target[...] = pixels`, a band at a time."""
    for band in bands(target.shape):
        target[band] = pixels[band]
    return target


def in_order(pixels: Any) -> Iterator[Array]:
    """The values in C order, a band at a time."""
    return (np.ascontiguousarray(pixels[band]) for band in bands(pixels.shape))
