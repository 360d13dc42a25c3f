"""NumPy's own files."""

from pathlib import Path

import numpy as np

from pixtune.core.arrays import as_image
from pixtune.io.disk import in_order, stored_array, streams
from pixtune.io.picture import Picture, Reading, Writing


def read(path: Path, reading: Reading) -> list[Picture]:
    mapped = np.lib.format.open_memmap(path, "r")
    reading.check_size(as_image(mapped).shape)
    if not streams(reading.scratch, mapped.shape, mapped.dtype):
        return [Picture.of(np.array(mapped))]
    order = "C" if mapped.flags.c_contiguous else "F"
    return [Picture.of(stored_array(path, mapped.offset, mapped.shape, mapped.dtype, order))]


def write(path: Path, pictures: list[Picture], writing: Writing) -> None:
    pixels = pictures[0].pixels
    with path.open("wb") as file:
        header = {"descr": pixels.dtype.str, "fortran_order": False, "shape": pixels.shape}
        np.lib.format.write_array_header_1_0(file, header)
        file.writelines(band.data for band in in_order(pixels))
