"""From a user's array to planes and back, block by block, for anything that restores images."""

import math
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable
from itertools import count
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pixtune.core.arrays import (
    ChannelAxis,
    Layout,
    as_floats,
    as_image,
    cast,
    fill_gaps,
    finish,
    float_type,
    result_type,
)
from pixtune.core.context import Context, Known
from pixtune.core.errors import PixtuneError
from pixtune.core.gaps import is_no_data
from pixtune.core.lazy import is_dask
from pixtune.core.types import Array, Maps, Planes
from pixtune.tiling.measuring import context_of, default_type
from pixtune.tiling.threads import run_all, worker_count
from pixtune.tiling.tiles import Tile, round_up, tile_grid

BLOCK = 1152
"""The longest side restored at once. With its halo, a block of the heaviest model then stays under 1.5 GB."""


def with_no_data_masked(block: Array, context: Context) -> Array:
    if context.no_data is None:
        return block
    return np.ma.masked_where(is_no_data(np.ma.getdata(block), context.no_data), block)


def _filled(block: Array, context: Context) -> Array:
    return fill_gaps(as_floats(block), context.period)


def to_working(block: Array, context: Context) -> Planes:
    """(channels, height, width) of the user's values in working units, with gaps filled."""
    return context.units.encode(_filled(with_no_data_masked(block, context), context))


class Group(NamedTuple):
    """Channels that are restored together. Alpha has no context, and is copied."""

    channels: slice
    context: Context | None


def _blocks_at_once(tile: Tile, channels: int, jobs: int, threads: int) -> int:
    area = math.prod(span.stop - span.start for span in tile.outer)
    if area <= 512 * 512:  # too few tiles to share out, so the threads take a block each
        return threads if jobs >= threads else 1
    # Where memory allows, a second block keeps the threads busy while the first is converted and stored.
    second = threads > 1 and jobs >= 8 and channels * area <= 1.5 * BLOCK**2
    return max(1 + second, min(jobs, threads // 8))  # one block has tiles for about eight threads


class Restorer(ABC):
    """Something that restores planes. It gets arrays of every kind and size from here."""

    @abstractmethod
    def measure(self, sample: Array, known: Known) -> Context:
        """See `Filter.measure`."""

    @abstractmethod
    def reach(self, context: Context) -> int | None:
        """The halo that a block needs, or None if the image cannot be cut."""

    @abstractmethod
    def align(self, context: Context) -> int:
        """Blocks start on multiples of this."""

    @abstractmethod
    def restore(self, planes: Planes, context: Context, workers: int | None) -> tuple[Planes, Maps]:
        """The result for the block at `context.origin`, and the parameter maps that made it."""

    def output_channels(self, channels: int) -> int:
        return channels

    def halo(self, context: Context) -> int:
        """The reach, and a little more, from which small gaps at its edge are filled as in the whole image."""
        return round_up((self.reach(context) or 0) + 2 * context.period, self.align(context))

    def blocks(self, context: Context, side: int = BLOCK) -> list[Tile]:
        reach, shape = self.reach(context), context.shape[1:]
        side = max(side, 3 * (reach or 0))
        size = None if reach is None or max(shape) <= side else side
        return tile_grid(shape, context, size, self.halo(context), self.align(context))

    def restore_block(
        self, block: Array, context: Context | None, dtype: Any, workers: int | None
    ) -> tuple[Array, Maps]:
        """`restore` for (channels, height, width) in the user's own units and type."""
        if context is None:
            return cast(np.ma.getdata(block), dtype), {}
        block = with_no_data_masked(block, context)
        floats = _filled(block, context)
        planes, maps = self.restore(context.units.encode(floats), context, workers)
        alone = block.shape == context.shape or context.contrast == 0
        if alone and planes.shape == floats.shape and (floats == floats[:, :1, :1]).all():
            return finish(floats, block, dtype), maps  # a constant comes back exactly, free of rounding errors
        return finish(context.units.decode(planes, np.result_type(floats, float_type(dtype))), block, dtype), maps

    def apply(
        self,
        image: ArrayLike,
        *,
        channel_axis: ChannelAxis = "auto",
        dtype: Any = None,
        workers: int | None = None,
        **known: Any,
    ) -> Array:
        """Restore an image or a stack, in its own units.

        `known` is what you know of it: `sigma`, `data_range`, `psf`, `pattern`, `gain`, `offset`.
        The result is float32 (float64 for float64) unless `dtype` says otherwise.
        A Dask array is sampled at once, to measure it, and gives a lazy result.
        """
        return self.run(image, Known(**known), channel_axis, dtype, workers, keep_maps=False)[0]

    def maps(
        self,
        image: ArrayLike,
        *,
        channel_axis: ChannelAxis = "auto",
        workers: int | None = None,
        **known: Any,
    ) -> dict[str, Array]:
        """The value of each parameter at each pixel."""
        return self.run(image, Known(**known), channel_axis, None, workers, keep_maps=True)[1]

    def result_channels(self, layout: Layout) -> int:
        width = 3 if layout.roles.startswith("RGB") else 1
        if self.output_channels(width) == width:
            return layout.channels
        if layout.channels != width:
            raise PixtuneError(f"this job takes images of one channel, not {layout.channels}")
        return self.output_channels(width)

    def run(
        self,
        image: ArrayLike,
        known: Known,
        channel_axis: ChannelAxis,
        dtype: Any,
        workers: int | None,
        keep_maps: bool,
        allocate: Callable[[tuple[int, ...], Any], Any] = np.empty,
        report: Callable[[float], None] = lambda fraction: None,
    ) -> tuple[Array, dict[str, Array]]:
        """The result and, if asked for, the maps, from one pass.

        The image and what `allocate` makes may be a `LazyArray`: both are touched only a block at a time.
        """
        array = as_image(image, lazy=not (keep_maps and is_dask(image)))
        layout, threads = Layout.of(array.shape, channel_axis), worker_count(workers)
        planar = layout.to_planar(array)
        dtype = default_type(planar) if dtype is None else result_type(dtype)
        result_layout, shape = layout.resized(array.shape, self.result_channels(layout))
        groups = [Group(channels, context_of(self, planar, known, channels)) for channels in layout.groups]
        groups += [Group(slice(at, at + 1), None) for at, role in enumerate(layout.roles) if role == "A"]
        if is_dask(array):
            from pixtune.tiling.chunked import restore_chunks

            return result_layout.from_planar(restore_chunks(self, planar, groups, dtype, workers or 1)), {}

        result = allocate(shape, dtype)
        out = result_layout.to_planar(result)
        maps = _KeptMaps(layout, array.shape, allocate)
        grids = [self.blocks(group.context or groups[0].context) for group in groups]  # type: ignore[arg-type]
        planes = np.ndindex(planar.shape[:-3])
        jobs = [(plane, number, tile) for plane in planes for number, grid in enumerate(grids) for tile in grid]
        at_once = _blocks_at_once(grids[0][0], 3 if "RGB" in result_layout.roles else 1, len(jobs), threads)
        done = count(1)

        def restore(job: tuple[tuple[int, ...], int, Tile]) -> None:
            plane, number, tile = job
            channels, context = groups[number]
            context = context and context.moved(tile.outer[0].start, tile.outer[1].start)
            block = planar[*plane, channels, *tile.outer]
            block, used = self.restore_block(block, context, dtype, math.ceil(threads / at_once))
            out[*plane, channels.start : channels.start + len(block), *tile.core] = block[:, *tile.inner]
            for name, values in used.items() if keep_maps else ():
                maps.planar(name)[*plane, number, *tile.core] = values[tile.inner]
            report(next(done) / len(jobs))

        run_all(restore, jobs, at_once)
        if np.ma.isMaskedArray(array) and isinstance(result, np.ndarray):
            result = np.ma.array(result, mask=False)
            result_layout.to_planar(np.ma.getmaskarray(result))[...] = np.ma.getmaskarray(planar)
        return result, maps.arrays


class _KeptMaps:
    """Whole maps, made when their names first appear. They have a channel axis only if channels differ in them."""

    def __init__(self, layout: Layout, shape: tuple[int, ...], allocate: Callable[[tuple[int, ...], Any], Any]) -> None:
        if len(layout.groups) == 1:
            self._layout = Layout(None, "L")
            self._shape = tuple(length for axis, length in enumerate(shape) if axis != layout.channel_axis)
        else:
            self._layout, self._shape = layout.resized(shape, len(layout.groups))
        self._allocate, self._lock = allocate, threading.Lock()
        self.arrays: dict[str, Array] = {}

    def planar(self, name: str) -> Any:
        with self._lock:
            if name not in self.arrays:
                self.arrays[name] = self._allocate(self._shape, np.float32)
                planar = self._layout.to_planar(self.arrays[name])
                # Channels may be restored by different models, each with maps that the other lacks.
                for plane in np.ndindex(planar.shape[:-2]) if planar.shape[-3] > 1 else ():
                    planar[*plane, :, :] = np.broadcast_to(np.float32("nan"), planar.shape[-2:])
        return self._layout.to_planar(self.arrays[name])
