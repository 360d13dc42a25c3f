"""One file, from reading to writing."""

from collections.abc import Callable

from pixtune.cli.options import Batch
from pixtune.cli.plan import Job
from pixtune.cli.task import Task
from pixtune.io.formats import write
from pixtune.io.picture import Reading


def process(task: Task, batch: Batch, job: Job, report: Callable[[float], None]) -> None:
    results = []
    for source in task.read(job.source, Reading(batch.max_pixels)):
        pixels, _ = task.restorer_for(source).run(
            source.pixels,
            task.known_of(source),
            source.layout,
            batch.dtype or source.pixels.dtype,
            batch.workers,
            False,
        )
        results.append(task.finished(source, source.with_pixels(pixels)))
    write(job.output, results, note=task.note, quality=batch.quality)
