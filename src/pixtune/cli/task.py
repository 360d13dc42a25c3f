"""What a command does to each file of a batch."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar

import pixtune
from pixtune.core.context import Known
from pixtune.io.formats import SUFFIXES, read_all
from pixtune.io.picture import Picture, Reading
from pixtune.tiling.restorer import Restorer


@dataclass(frozen=True)
class Task:
    """A restorer with what is known of its inputs. A command that needs more overrides these methods."""

    restorer: Restorer

    name: str
    """The command and its model, as recorded in each output."""

    known: Known = field(default_factory=Known)

    suffixes: ClassVar[tuple[str, ...]] = SUFFIXES
    """The endings, in lower case, of the files that are taken from a folder."""

    @property
    def note(self) -> str:
        sigma = "" if self.known.sigma is None else f", sigma {self.known.sigma:g}"
        return f"pixtune {pixtune.__version__} {self.name}{sigma}"

    def output_name(self, source: Path) -> str:
        """The result's name in an output folder, unless `--format` changes its ending."""
        return source.name

    def read(self, path: Path, reading: Reading) -> list[Picture]:
        return read_all(path, reading)

    def known_of(self, picture: Picture) -> Known:
        return self.known

    def restorer_for(self, picture: Picture) -> Restorer:
        return self.restorer

    def finished(self, source: Picture, result: Picture) -> Picture:
        """The picture to write. `result` has the source's metadata, and pixels of the type to be written."""
        return result
