"""From a user's array to planes and back, block by block, for anything that restores images."""

from abc import ABC, abstractmethod
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pixtune.core.arrays import ChannelAxis, Layout, as_floats, as_image, cast, fill_gaps, finish, float_type
from pixtune.core.context import Context, Known
from pixtune.core.types import Array, Maps, Planes
from pixtune.tiling.sampling import sample_planes
from pixtune.tiling.threads import run_all, serial_blas, worker_count
from pixtune.tiling.tiles import Tile, tile_grid

BLOCK = 1536
"""The longest side restored at once. It bounds the memory that maps and earlier stages' results take."""


def context_of(measurer: Any, planar: Array, known: Known) -> Context:
    """Have a restorer or a filter measure (planes..., channels, height, width), from a bounded sample."""
    if known.data_range is None and planar.dtype == np.uint8:
        known = replace(known, data_range=255.0)
    with serial_blas():
        context = measurer.measure(sample_planes(planar), known)
    return replace(context, shape=planar.shape[-3:], dtype=planar.dtype)


def to_working(block: Array, context: Context) -> Planes:
    """(channels, height, width) of the user's values in working units, with gaps filled."""
    return context.units.encode(fill_gaps(as_floats(block)))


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

    def blocks(self, context: Context) -> list[Tile]:
        reach, shape = self.reach(context), context.shape[1:]
        size = None if reach is None or max(shape) <= BLOCK else max(BLOCK, 8 * reach)
        return tile_grid(shape, context, size, reach or 0, self.align(context))

    def restore_block(self, block: Array, context: Context, dtype: Any, workers: int | None) -> tuple[Array, Maps]:
        """`restore` for (channels, height, width) in the user's own units and type."""
        result, maps = self.restore(to_working(block, context), context, workers)
        return finish(context.units.decode(result, float_type(dtype or block.dtype)), block, dtype), maps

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

    def run(
        self,
        image: ArrayLike,
        known: Known,
        channel_axis: ChannelAxis,
        dtype: Any,
        workers: int | None,
        keep_maps: bool,
    ) -> tuple[Array, dict[str, Array]]:
        """The result and, if asked for, the maps, from one pass."""
        array = as_image(image)
        layout = Layout.of(array.shape, channel_axis)
        planar = layout.to_planar(array)
        stack, channels, size = planar.shape[:-3], planar.shape[-3], planar.shape[-2:]
        shape = layout.from_planar(np.broadcast_to(0, (*stack, self.output_channels(channels), *size))).shape
        result = np.empty(shape, dtype or float_type(array.dtype))
        grows = self.output_channels(channels) != channels
        out = (Layout(len(shape) - 1, "RGB") if grows and layout.channel_axis is None else layout).to_planar(result)
        if layout.roles[-1] == "A":
            out[..., -1, :, :] = cast(np.ma.getdata(planar[..., -1, :, :]), result.dtype)
        maps: dict[str, Array] = {}
        jobs = []
        for number, group in enumerate(layout.groups):
            context = context_of(self, planar[..., group, :, :], known)
            jobs += [(plane, number, context, tile) for plane in np.ndindex(stack) for tile in self.blocks(context)]
        # Small planes have too few tiles to share out, so the threads take a plane each.
        across = len(jobs) >= worker_count(workers) and size[0] * size[1] <= 512 * 512

        def restore(job: tuple[tuple[int, ...], int, Context, Tile]) -> None:
            plane, number, context, tile = job
            group = layout.groups[number]
            moved = context.moved(tile.outer[0].start, tile.outer[1].start)
            block, used = self.restore_block(planar[*plane, group, *tile.outer], moved, dtype, 1 if across else workers)
            out[*plane, slice(None) if grows else group, *tile.core] = block[:, *tile.inner]
            for name, values in used.items() if keep_maps else ():
                kept = maps.setdefault(name, np.empty((*stack, len(layout.groups), *size), np.float32))
                kept[*plane, number, *tile.core] = values[tile.inner]

        run_all(restore, jobs, workers if across else 1)
        if np.ma.isMaskedArray(array):
            mask = np.ma.getmaskarray(array)
            result = np.ma.array(result, mask=np.broadcast_to(mask[..., None], shape) if grows else mask, copy=True)
        one = len(layout.groups) == 1
        return result, {name: kept[..., 0, :, :] if one else layout.from_planar(kept) for name, kept in maps.items()}
