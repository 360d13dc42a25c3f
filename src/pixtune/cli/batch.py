"""Running a task over files and folders."""

import logging
from collections.abc import Iterator

from pixtune.cli.messages import describe
from pixtune.cli.options import Batch
from pixtune.cli.plan import Job, plan
from pixtune.cli.process import process
from pixtune.cli.task import Task
from pixtune.core.progress import Advance, progress_bar

log = logging.getLogger("pixtune")


def _run_here(task: Task, batch: Batch, jobs: list[Job], advance: Advance) -> Iterator[str]:
    for number, job in enumerate(jobs):

        def report(fraction: float, number: int = number, name: str = job.source.name) -> None:
            advance((number + fraction) / len(jobs), name)

        try:
            process(task, batch, job, report)
        except Exception as error:
            yield describe(error)


def run_batch(task: Task, batch: Batch) -> bool:
    """Do every job that can be done, then list the failures. Returns whether there were none."""
    jobs = plan(task, batch)
    with progress_bar(True) as advance:
        failures = list(_run_here(task, batch, jobs, advance))
    for failure in failures:
        log.error(failure)
    if len(jobs) > 1:
        log.info("wrote %d of %d files to %s", len(jobs) - len(failures), len(jobs), batch.output)
    return not failures
