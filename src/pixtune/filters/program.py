"""An outside program as a function of an image."""

import os
import re
import shlex
import signal
import subprocess
import tempfile
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import imagecodecs
import numpy as np

from pixtune.core.arrays import cast
from pixtune.core.errors import PixtuneError
from pixtune.core.types import Array

_FIELD = re.compile(r"\{([A-Za-z_]\w*)\}")
_TOP = 65535


@dataclass(frozen=True)
class Program:
    """A command with the fields {input}, {output} and one for each parameter. No shell is involved.

    The files are PNG, or TIFF with `format="tiff"`. Images of 8 or 16 bits keep their values. Others are
    stretched over 16 bits and back for PNG, and written as they are, in float32, for TIFF.
    """

    command: str
    timeout: float = 60.0
    """Seconds that one call may take."""

    format: str = "png"

    def __post_init__(self) -> None:
        if self.format not in ("png", "tiff"):
            raise PixtuneError(f"a program's files are png or tiff, not {self.format!r}")
        if not 0 < self.timeout < np.inf:
            raise PixtuneError(f"a program's time limit must be above zero, not {self.timeout}")
        if not self._words():
            raise PixtuneError("the command is empty")

    def _words(self) -> list[str]:
        try:
            return shlex.split(self.command)
        except ValueError as error:
            raise PixtuneError(f"cannot split the command into words: {error}") from None

    @property
    def __name__(self) -> str:
        return Path(self._words()[0]).stem

    def check_fields(self, parameters: Collection[str]) -> None:
        wanted, found = {"input", "output", *parameters}, set(_FIELD.findall(self.command))
        for name in sorted(wanted - found):
            raise PixtuneError(f"the command needs the field {{{name}}}")
        for name in sorted(found - wanted):
            raise PixtuneError(f"the command's field {{{name}}} is not a parameter")

    def __call__(self, image: Array, /, **setting: float) -> Array:
        if image.dtype in (np.uint8, np.uint16):
            return self._through_files(image, setting)
        if self.format == "tiff":
            return self._through_files(image.astype(np.float32), setting)
        low = min(float(image.min()), 0.0)
        step = (float(image.max()) - low) / _TOP or 1.0
        return low + step * self._through_files(cast((image - low) / step, np.uint16), setting)

    def _through_files(self, image: Array, setting: dict[str, float]) -> Array:
        with tempfile.TemporaryDirectory(prefix="pixtune-") as folder:
            source, result = (Path(folder, f"{name}.{self.format}") for name in ("input", "output"))
            kind = "rgb" if image.ndim == 3 else "minisblack"
            options: dict[str, Any] = {"level": 1} if self.format == "png" else {"photometric": kind}
            imagecodecs.imwrite(source, np.ascontiguousarray(image), codec=self.format, **options)
            fields = {
                name: np.format_float_positional(value, 6, fractional=False, trim="-")
                for name, value in setting.items()
            }
            fields |= {"input": str(source), "output": str(result)}
            self._run([_FIELD.sub(lambda field: fields[field[1]], word) for word in self._words()], Path(folder, "log"))
            if not result.exists():
                raise PixtuneError("it wrote nothing to {output}")
            return _like(image, imagecodecs.imread(result, codec=self.format))

    def _run(self, words: list[str], log: Path) -> None:
        with log.open("wb") as said:
            try:
                # Its own session, so that the time limit ends the program's children too.
                process = subprocess.Popen(
                    words, stdin=subprocess.DEVNULL, stdout=said, stderr=said, start_new_session=True
                )
            except OSError as error:
                raise PixtuneError(f"cannot start {words[0]}: {error.strerror}") from None
        try:
            status = process.wait(self.timeout)
        except subprocess.TimeoutExpired:
            raise PixtuneError(f"it did not finish within {self.timeout:g} s") from None
        finally:
            if process.returncode is None:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL) if os.name == "posix" else process.kill()
                process.wait()
        if status:
            last = log.read_text(errors="replace").strip().splitlines()[-1:]
            raise PixtuneError(": ".join([f"it ended with status {status}", *last]))


def _like(image: Array, result: Array) -> Array:
    """Programs choose their own depth and channels: ImageMagick writes a colourless RGB image as grey."""
    scale = np.iinfo(image.dtype).max if image.dtype.kind == "u" else 1
    if result.dtype.kind == "u":
        result = result * (scale / np.iinfo(result.dtype).max)
    channels = np.atleast_3d(result)
    channels = channels[..., :3] if channels.shape[2] > 2 else channels[..., :1].repeat(3, axis=2)
    return channels if image.ndim == 3 else channels.mean(axis=2)
