"""Finding the images in a folder."""

import logging
import os
from collections.abc import Sequence
from pathlib import Path

from pixtune.core.errors import PixtuneError
from pixtune.io.atomic import is_zarr
from pixtune.io.formats import SUFFIXES


def is_folder(path: Path) -> bool:
    """A Zarr store is a directory too, but counts as one image."""
    return path.is_dir() and path.suffix.lower() != ".zarr" and not is_zarr(path)


def find_images(path: Path, suffixes: tuple[str, ...] = SUFFIXES, leave_out: Sequence[Path] = ()) -> list[Path]:
    """The images at any depth of a folder, in order, without hidden files. A file stands for itself."""
    if not is_folder(path):
        if not path.exists():
            raise PixtuneError(f"{path}: no such file or folder")
        return [path]
    images: list[Path] = []
    others: list[Path] = []
    seen = {folder.resolve() for folder in (path, *leave_out)}

    def walk(folder: Path) -> None:
        for entry in sorted(folder.iterdir(), key=os.fsencode):
            if entry.name.startswith("."):
                continue
            if not is_folder(entry):
                (images if entry.name.lower().endswith(suffixes) else others).append(entry)
            elif entry.resolve() not in seen:
                seen.add(entry.resolve())
                walk(entry)

    walk(path)
    if not images:
        raise PixtuneError(f"{path} holds no images: no name ends in {', '.join(suffixes)}")
    if others:
        kinds = ", ".join(sorted({other.suffix or other.name for other in others})[:8])
        logging.getLogger("pixtune").info("%s: skipped %d other files (%s)", path, len(others), kinds)
    return images
