"""Writing a file whole or not at all."""

import os
import secrets
import shutil
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from pixtune.core.errors import PixtuneError


def is_zarr(path: Path) -> bool:
    return any((path / name).exists() for name in ("zarr.json", ".zgroup", ".zarray"))


def check_output(path: Path, overwrite: bool) -> None:
    """Refuse, before any work, an output that exists or has nowhere to go."""
    if path.exists() and not overwrite:
        raise PixtuneError(f"{path} exists; --overwrite replaces it")
    _check_replaceable(path)
    folder = nearest_folder(path)
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise PixtuneError(f"{path} cannot be written: {folder} is not a folder that you may write to")


def _check_replaceable(path: Path) -> None:
    if path.exists() and not path.is_file() and not is_zarr(path):
        raise PixtuneError(f"{path} exists, and is neither a file nor a Zarr store, so it is never replaced")


def nearest_folder(path: Path) -> Path:
    """The closest ancestor that exists."""
    return next(folder for folder in path.absolute().parents if folder.exists())


def _prefix(final: Path) -> str:
    return f".pixtune-{zlib.crc32(os.fsencode(final.name)):08x}"


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def remove_partials(outputs: Iterable[Path]) -> None:
    """Delete what a killed process left of these outputs."""
    prefixes = {path.with_name(_prefix(path)) for path in outputs}
    for folder in {prefix.parent for prefix in prefixes}:
        for partial in folder.glob(".pixtune-*.partial"):
            if partial.with_suffix("").with_suffix("") in prefixes:
                _remove(partial)


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a hidden path for a file or a Zarr folder, which takes the place of `path` if the block succeeds."""
    final = Path(path).resolve()  # write through a link, not over it
    partial, old = (final.with_name(f"{_prefix(final)}.{secrets.token_hex(4)}.{end}") for end in ("partial", "old"))
    try:
        _check_replaceable(final)
        final.parent.mkdir(parents=True, exist_ok=True)
        yield partial
        if final.exists() and final.is_dir() == partial.is_dir():
            shutil.copymode(final, partial)  # a private file stays private
        if partial.is_dir() and final.is_dir():
            final.rename(old)
        partial.replace(final)
        _remove(old)
    except OSError as error:
        raise PixtuneError(f"{path} could not be written: {error.strerror or error}") from error
    finally:
        if partial.exists():
            _remove(partial)
