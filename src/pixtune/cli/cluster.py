"""Running a batch on a dask.distributed cluster whose workers see the same files."""

import logging
from collections.abc import Callable, Iterator
from dataclasses import astuple, replace
from functools import partial

from distributed import Client, as_completed

from pixtune.cli.batch import Outcome, attempt
from pixtune.cli.options import Batch
from pixtune.cli.plan import Job
from pixtune.cli.task import Task
from pixtune.core.errors import PixtuneError
from pixtune.core.progress import Advance
from pixtune.io.atomic import is_zarr, remove_partials

_CONNECT_SECONDS = 10


def _connect(address: str) -> Client:
    try:
        return Client(address, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise PixtuneError(f"no Dask scheduler answers at {address}: {error}") from None


def _spreads(job: Job) -> bool:
    """Only Zarr can be written by many workers at once. Any other file is one worker's."""
    return is_zarr(job.source) and job.output.suffix.lower() == ".zarr" and not job.maps


def _on_worker(batch: Batch, job: Job, runner: Callable[[Batch, Job], Outcome]) -> Outcome:
    return runner(batch, job)


def run_on_cluster(task: Task, batch: Batch, jobs: list[Job], advance: Advance) -> Iterator[Outcome]:
    batch = replace(batch, workers=batch.workers or 1)  # Dask's threads are the parallel ones
    jobs = [Job(*(path and path.absolute() for path in astuple(job))) for job in jobs]
    with _connect(batch.scheduler or "") as client:
        if not client.nthreads():
            logging.getLogger("pixtune").info("waiting for a worker to join %s", batch.scheduler)
        # As a task's result, the model and its priors reach each worker once, and are remade if a worker dies.
        runner = client.submit(partial(partial, attempt, task), key=f"pixtune-task-{client.id}")
        sent = {
            client.submit(partial(_on_worker, batch, job), runner, key=f"pixtune-{number}-{client.id}"): job
            for number, job in enumerate(jobs)
            if not _spreads(job)
        }
        for job in filter(_spreads, jobs):
            yield attempt(task, batch, job, spread=True)
        for done, future in enumerate(as_completed(sent), len(jobs) - len(sent) + 1):
            advance(done / len(jobs), sent[future].source.name)
            try:
                yield future.result()
            except Exception as error:  # as when a file has killed several workers
                yield Outcome.failed(sent[future], error)
    remove_partials(target for job in jobs for target in job.targets)
