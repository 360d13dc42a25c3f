"""Restoring a Dask array: the same blocks as in memory, each as a task."""

from functools import partial
from itertools import pairwise
from typing import Any

import dask
import dask.array as da
import numpy as np

from pixtune.core.arrays import cast
from pixtune.core.context import Context
from pixtune.core.types import Array
from pixtune.tiling.restorer import BLOCK, Group, Restorer
from pixtune.tiling.tiles import Tile

_LEAST_SIDE = 256


def _restore_chunk(
    cuts: list[list[int]], halo: int, dtype: Any, workers: int, chunk: Array, work: Any, block_id: Any = None
) -> Array:
    restorer, context = work
    rows, columns = (slice(*ends[at : at + 2]) for ends, at in zip(cuts, block_id[-2:], strict=True))
    tile = Tile.around((rows, columns), halo, context.shape[1:])
    context = context.moved(tile.outer[0].start, tile.outer[1].start)
    planes = [
        restorer.restore_block(chunk[plane], context, dtype, workers)[0] for plane in np.ndindex(chunk.shape[:-3])
    ]
    result = np.reshape(planes, (*chunk.shape[:-3], *planes[0].shape))
    if np.ma.isMaskedArray(chunk):
        result = np.ma.array(result, mask=np.broadcast_to(np.ma.getmaskarray(chunk), result.shape))
    return result[..., *tile.inner].copy()


def _restore_group(restorer: Restorer, planar: Any, context: Context, dtype: Any, workers: int) -> Any:
    # The user's chunks set the size of a task, but not its edges: those keep the filter's alignment.
    side = min(max(*planar.chunksize[-2:], _LEAST_SIDE, 8 * (restorer.reach(context) or 0)), BLOCK)
    tiles = restorer.blocks(context, side)
    halo = restorer.halo(context)
    cuts = [
        [*sorted({0} | {tile.core[axis].start for tile in tiles if tile.core[axis].start + halo <= length}), length]
        for axis, length in enumerate(context.shape[1:])
    ]
    rows, columns = (tuple(stop - start for start, stop in pairwise(ends)) for ends in cuts)
    stack, channels = planar.chunks[:-3], context.shape[0]
    planar = planar.rechunk((*stack, channels, rows, columns))
    depth = {axis: halo if axis >= planar.ndim - 2 and count > 1 else 0 for axis, count in enumerate(planar.numblocks)}
    return da.map_blocks(
        partial(_restore_chunk, cuts, halo, dtype, workers),
        da.overlap.overlap(planar, depth, "none", allow_rechunk=False),
        dask.delayed((restorer, context), traverse=False),  # one key, so that a worker fetches model and priors once
        chunks=(*stack, (restorer.output_channels(channels),), rows, columns),
        meta=planar._meta.astype(dtype),
        token="pixtune",
    )


def restore_chunks(restorer: Restorer, planar: Any, groups: list[Group], dtype: Any, workers: int) -> Any:
    """A lazy result for (planes..., channels, height, width), in the input's chunks."""
    parts = [
        _restore_group(restorer, planar[..., channels, :, :], context, dtype, workers)
        if context
        else planar[..., channels, :, :].map_blocks(partial(cast, dtype=dtype), meta=planar._meta.astype(dtype))
        for channels, context in sorted(groups, key=lambda group: group.channels.start)
    ]
    parts = [part.rechunk((*planar.chunks[:-3], -1, *planar.chunks[-2:])) for part in parts]
    result = da.concatenate(parts, axis=-3)
    return result.rechunk(planar.chunks if result.shape == planar.shape else {planar.ndim - 3: -1})
