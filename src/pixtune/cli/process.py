"""One file, from reading to writing."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from pixtune.cli.maps import write_maps
from pixtune.cli.options import Batch
from pixtune.cli.plan import Job
from pixtune.cli.task import Task
from pixtune.core.arrays import as_floats, float_type
from pixtune.core.errors import PixtuneError
from pixtune.core.lazy import pointwise
from pixtune.core.types import Array
from pixtune.io.atomic import nearest_folder
from pixtune.io.disk import allocate
from pixtune.io.formats import check_fit, format_of, write
from pixtune.io.picture import Picture, Reading


def _stand_in(task: Task, source: Picture, dtype: Any) -> Picture:
    """A picture of the result's shape and type that takes no memory."""
    _, shape = source.layout.resized(source.pixels.shape, task.restorer_for(source).result_channels(source.layout))
    return source.with_pixels(np.broadcast_to(np.zeros((), dtype), shape))


def _residual(source: Picture, result: Picture) -> Picture:
    dtype = float_type(source.pixels.dtype)

    def removed(after: Array, before: Array) -> Array:
        return (as_floats(before) - as_floats(after)).astype(dtype, copy=False)

    return source.derived(pointwise(removed, dtype, result.pixels, source.pixels))


def _check_fit(task: Task, job: Job, sources: list[Picture], dtypes: list[Any]) -> None:
    stand_ins = [_stand_in(task, source, dtype) for source, dtype in zip(sources, dtypes, strict=True)]
    check_fit(job.output, stand_ins)
    if job.residual:
        if any(result.pixels.shape != source.pixels.shape for result, source in zip(stand_ins, sources, strict=True)):
            raise PixtuneError("--residual needs a result of the input's shape")
        check_fit(job.residual, [_stand_in(task, source, np.float32) for source in sources])


def process(task: Task, batch: Batch, job: Job, report: Callable[[float], None], spread: bool = False) -> list[str]:
    """Do a job, and return what the user should be told. With `spread`, a Zarr's chunks become Dask tasks."""
    scratch = nearest_folder(job.output)  # the system's temporary folder may be small, or held in memory
    sources = task.read(job.source, Reading(batch.max_pixels, scratch))
    format = format_of(job.output)
    dtypes = [task.written_type(source, format, batch.dtype) for source in sources]
    _check_fit(task, job, sources, dtypes)
    results = []
    for number, (source, dtype) in enumerate(zip(sources, dtypes, strict=True)):
        if spread:
            source = sources[number] = source.with_pixels(source.pixels.as_dask())
        pixels, maps = task.restorer_for(source).run(
            source.pixels,
            task.known_of(source),
            source.layout,
            dtype,
            batch.workers,
            keep_maps=job.maps is not None,
            allocate=partial(allocate, scratch),
            report=partial(lambda done, fraction: report((done + fraction) / len(sources)), number),
        )
        results.append(task.finished(source, source.with_pixels(pixels)))
        if job.maps:
            named = {f"image{number + 1}.{name}": values for name, values in maps.items()}
            write_maps(job.maps, source, named if len(sources) > 1 else maps, task.note)
    if job.residual:
        write(job.residual, list(map(_residual, sources, results)), note=f"{task.note}, residual")
    write(job.output, results, note=task.note, quality=batch.quality)  # last, so that its presence means: all done
    kinds = {
        (source.pixels.dtype.kind, result.pixels.dtype.kind) for source, result in zip(sources, results, strict=True)
    }
    if not batch.dtype and kinds & {("u", "f"), ("i", "f")}:
        return [f"{job.output} is float32, since rounding would bias such low counts; --dtype chooses another type"]
    return []
