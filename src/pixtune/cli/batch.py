"""Running a task over files and folders."""

import logging
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from pixtune.cli.messages import describe
from pixtune.cli.options import Batch
from pixtune.cli.plan import Job, plan
from pixtune.cli.process import process
from pixtune.cli.task import Task
from pixtune.core.extras import require
from pixtune.core.progress import Advance, progress_bar
from pixtune.io.atomic import remove_partials

log = logging.getLogger("pixtune")

_QUICK_BYTES = 2 << 20


class Outcome(NamedTuple):
    notices: list[str]
    failure: str | None = None

    @classmethod
    def failed(cls, job: Job, error: Exception) -> "Outcome":
        text = describe(error)
        named = text.startswith(tuple(str(path) for path in (job.source, *job.targets)))
        return cls([], text if named else f"{job.source}: {text}")


def attempt(
    task: Task, batch: Batch, job: Job, report: Callable[[float], None] = lambda fraction: None, spread: bool = False
) -> Outcome:
    try:
        return Outcome(process(task, batch, job, report, spread))
    except Exception as error:
        return Outcome.failed(job, error)


def _run_here(task: Task, batch: Batch, jobs: list[Job], advance: Advance) -> Iterator[Outcome]:
    def report(number: int, fraction: float) -> None:
        advance((number + fraction) / len(jobs), jobs[number].source.name)

    for number, job in enumerate(jobs):
        yield attempt(task, batch, job, partial(report, number))


def _is_quick(job: Job) -> bool:
    return not job.source.exists() or (job.source.is_file() and job.source.stat().st_size < _QUICK_BYTES)


def run_batch(task: Task, batch: Batch) -> bool:
    """Do every job that can be done, then list the failures. Returns whether there were none."""
    jobs = plan(task, batch)
    remove_partials(target for job in jobs for target in job.targets)
    run = _run_here
    if batch.scheduler:
        require("distributed")
        from pixtune.cli.cluster import run_on_cluster as run
    failures = []
    with progress_bar(len(jobs) > 1 or not all(map(_is_quick, jobs))) as advance:
        for notices, failure in run(task, batch, jobs, advance):
            failures += [failure] if failure else []
            for notice in notices:
                log.info(notice)
    for failure in failures:
        log.error(failure)
    if len(jobs) > 1:
        log.info("wrote %d of %d files to %s", len(jobs) - len(failures), len(jobs), batch.output)
    return not failures
