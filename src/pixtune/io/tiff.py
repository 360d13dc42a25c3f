"""TIFF."""

from pathlib import Path

import tifffile

from pixtune.io.picture import Picture, Reading, Writing


def read(path: Path, reading: Reading) -> list[Picture]:
    return [Picture.of(tifffile.imread(path))]


def write(path: Path, pictures: list[Picture], writing: Writing) -> None:
    tifffile.imwrite(path, pictures[0].pixels)
