"""Which files a batch reads and writes, checked before any work starts."""

import logging
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from pixtune.cli.maps import MAP_MARK
from pixtune.cli.options import Batch
from pixtune.cli.task import Task
from pixtune.core.errors import PixtuneError
from pixtune.io.atomic import check_output
from pixtune.io.folders import find_images, is_folder
from pixtune.io.formats import SUFFIXES, format_of, with_suffix, without_suffix

log = logging.getLogger("pixtune")


@dataclass(frozen=True)
class Job:
    source: Path
    output: Path
    residual: Path | None

    maps: Path | None
    """The maps' folder and the start of their names."""

    @property
    def targets(self) -> list[Path]:
        return [self.output, *([self.residual] if self.residual else [])]


def _sources(task: Task, batch: Batch) -> Iterator[tuple[Path, Path]]:
    """Each input file with its place in the output tree."""
    written = [path for path in (batch.output, batch.maps, batch.residual) if path]
    for given in dict.fromkeys(batch.inputs):
        if not is_folder(given):
            yield given, Path(task.output_name(given))
            continue
        top = Path(given.resolve().name if len(batch.inputs) > 1 else "")
        for path in find_images(given, task.suffixes, leave_out=written):
            yield path, top / path.relative_to(given).with_name(task.output_name(path))


def _names_a_file(path: Path, batch: Batch) -> bool:
    """Whether an output is a file. A new name that ends like a file's is one, and must be of a format we write."""
    if is_folder(path) or not (path.is_file() or (path.suffix[1:].isalnum() and not path.suffix[1:].isdigit())):
        return False
    if len(batch.inputs) == 1 and not is_folder(batch.inputs[0]):
        format_of(path)
        return True
    if path.exists() or without_suffix(path.name) != path.name:
        raise PixtuneError(f"{path}: a folder or several inputs need a folder as their output, not one file")
    return False


def _jobs(task: Task, batch: Batch) -> Iterator[Job]:
    one_output = _names_a_file(batch.output, batch)
    one_residual = batch.residual and _names_a_file(batch.residual, batch)
    suffix = batch.format and "." + batch.format.lstrip(".")
    if suffix and suffix.lower() not in SUFFIXES:
        raise PixtuneError(f"there is no format {batch.format!r}; choose from: {', '.join(SUFFIXES)}")
    if suffix and one_output and format_of(with_suffix(batch.output, suffix)) is not format_of(batch.output):
        raise PixtuneError(f"--format {batch.format} contradicts the name {batch.output}")
    for source, place in _sources(task, batch):
        if suffix:
            place = with_suffix(place, suffix)
        output = batch.output if one_output else batch.output / place
        residual = batch.residual
        if residual and not one_residual:
            residual /= place if format_of(place).holds_floats else place.with_name(f"{place.name}.tif")
        yield Job(source, output, residual, batch.maps and batch.maps / place)


def _existing_maps(jobs: list[Job]) -> list[Path]:
    starts = {job.maps for job in jobs if job.maps}
    found = (path for folder in {start.parent for start in starts} for path in folder.glob(f"*{MAP_MARK}*"))
    return [path for path in found if path.with_name(path.name.rpartition(MAP_MARK)[0]) in starts]


def _identity(path: Path) -> str:
    return os.path.normcase(path.resolve())


def plan(task: Task, batch: Batch) -> list[Job]:
    """The jobs that are left to do. Nothing is written if any of them would lose a file."""
    jobs = list(_jobs(task, batch))
    sources = {_identity(job.source): job for job in jobs}
    writers: dict[str, Job] = {}
    for job in jobs:
        for target in job.targets:
            if other := writers.get(name := _identity(target)):
                raise PixtuneError(f"{target} would be written twice, for {other.source} and for {job.source}")
            writers[name] = job
            if name in sources and not (sources[name] is job and target is job.output and batch.overwrite):
                advice = "; --overwrite replaces it" if sources[name] is job and target is job.output else ""
                raise PixtuneError(f"{target} is an input as well as an output{advice}")
    if batch.skip_existing:
        left = [job for job in jobs if not job.output.exists()]
        if len(left) < len(jobs):
            log.info("%d of %d outputs exist already and are skipped", len(jobs) - len(left), len(jobs))
        return left
    for target in (*(target for job in jobs for target in job.targets), *_existing_maps(jobs)):
        check_output(target, batch.overwrite)
    return jobs
