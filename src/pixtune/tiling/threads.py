"""Running independent jobs on threads, with BLAS held to one thread each."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

from pixtune.core.errors import PixtuneError

Job = TypeVar("Job")
Result = TypeVar("Result")


def worker_count(workers: int | None) -> int:
    """None means every core that this process may use."""
    if workers is None:
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if workers < 1:
        raise PixtuneError(f"workers must be 1 or more, not {workers}")
    return workers


_controller = cache(ThreadpoolController)


class _SerialBlas:
    """The limit is process-wide, so the first caller in sets it and the last one out lifts it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._callers = 0
        self._limit: Any = None

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with self._lock:
            if self._callers == 0:
                self._limit = _controller().limit(limits=1, user_api="blas")
            self._callers += 1
        try:
            yield
        finally:
            with self._lock:
                self._callers -= 1
                if self._callers == 0:
                    self._limit.restore_original_limits()


serial_blas = _SerialBlas()


def run_all(function: Callable[[Job], Result], jobs: Iterable[Job], workers: int | None) -> list[Result]:
    """The results in the jobs' order. The pool lives for one call, so that none outlives a fork."""
    jobs = list(jobs)
    count = min(worker_count(workers), len(jobs))
    with serial_blas():
        if count <= 1:
            return [function(job) for job in jobs]
        pool = ThreadPoolExecutor(count)
        try:
            return list(pool.map(function, jobs))
        finally:
            pool.shutdown(cancel_futures=True)
