"""Camera raw files, read through rawpy (LibRaw)."""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from pixtune.core.bayer import PATTERNS
from pixtune.core.errors import PixtuneError
from pixtune.core.extras import require
from pixtune.core.types import Array
from pixtune.io.picture import MAX_DECODED_PIXELS, Picture, Reading
from pixtune.io.raw_exif import shot_exif

RAW_SUFFIXES = tuple(
    f".{name}"
    for name in "3fr arw cr2 cr3 crw dcr dng erf fff iiq k25 kdc mef mos mrw nef nrw orf pef raf raw rw2 rwl sr2 srf "  # noqa: SIM905
    "srw x3f".split()
)

_ORIENTATIONS = (1, 2, 4, 3, 5, 8, 6, 7)  # EXIF's number for each of LibRaw's flips
_NEARLY_WHITE = 0.75  # LibRaw takes a brightest value above this share of the stated white for the true one
_PLAIN = {"half_size": True, "no_auto_bright": True, "gamma": (1, 1), "output_bps": 16, "user_flip": 0}

log = logging.getLogger("pixtune")


@dataclass(frozen=True, eq=False)
class Sensor:
    """What it takes to develop a camera's mosaic. `black` and `balance` are 2×2, like the pattern."""

    pattern: str
    black: Array
    span: float
    """From black to white."""

    balance: Array
    """White balance gains, of which the least is 1."""

    to_srgb: Array
    """The 3×3 matrix from balanced camera RGB to linear sRGB."""

    pixel_aspect: float
    """A pixel's width over its height."""


def _colour_indices(raw: Any) -> Array:
    """For the visible top-left 2×2, LibRaw's colour numbers. Any sensor that is not Bayer is refused."""
    letters = raw.color_desc.decode()
    if raw.raw_type.name != "Flat":
        kind = "has full-colour pixels already (Foveon, linear DNG or sRAW)"
    elif raw.num_colors == 1:
        kind = "is from a monochrome sensor"
    elif raw.raw_pattern.shape == (6, 6):
        kind = "is from an X-Trans sensor"
    elif raw.raw_pattern.shape != (2, 2):
        kind = "is from a sensor whose colours repeat every {}×{} pixels".format(*raw.raw_pattern.shape)
    else:
        indices = np.roll(raw.raw_pattern, (-raw.sizes.top_margin, -raw.sizes.left_margin), (0, 1))
        if (pattern := "".join(letters[index] for index in indices.flat)) in PATTERNS:
            return indices
        kind = f"is from a sensor with the colours {pattern}"
    raise PixtuneError(f"it {kind}; only Bayer mosaics can be demosaiced")


def _balance(raw: Any, path: Path) -> Array:
    gains = raw.camera_whitebalance
    if not (gains[0] > 0 and gains[2] > 0):
        log.warning("%s holds no white balance, so its mean colour is made grey", path)
        raw.postprocess(use_camera_wb=True, **_PLAIN)
        gains = raw.auto_whitebalance
    red, green, blue, second_green = gains
    return np.array([red, green or 1, blue, second_green or green or 1])


def _matrix(raw: Any, card: Array, indices: Array, black: Array, path: Path) -> Array:
    """LibRaw takes its matrix from one of several places and does not show which. So it develops a test card.

    `card` is LibRaw's own copy of the visible mosaic, which is overwritten.
    """
    colours = np.where(indices == 3, 1, indices)
    patches = np.rint((0.25 + 0.1 * np.eye(3)) * (raw.white_level - black.min()))
    third = len(card) // 6 * 2
    card[:] = 0
    for (row, column), colour in np.ndenumerate(colours):
        for number, patch in enumerate(patches):
            card[number * third + row : (number + 1) * third : 2, column::2] = black[row, column] + patch[colour]
    developed = raw.postprocess(user_wb=[1, 1, 1, 1], **_PLAIN)
    if not any(abs(2 * have - want) <= 2 for have, want in zip(developed.shape, card.shape, strict=False)):
        raise PixtuneError(
            "it is from a Super CCD sensor, whose rows are diagonal; only Bayer mosaics can be demosaiced"
        )
    matrix = np.linalg.solve(patches, developed[len(developed) // 6 :: len(developed) // 3, developed.shape[1] // 2]).T
    matrix /= matrix.sum(axis=1, keepdims=True)
    if not (raw.color_matrix.any() or raw.rgb_xyz_matrix.any()):
        unconverted = np.allclose(matrix, np.eye(3), atol=0.01)
        log.warning(
            "%s holds no colour matrix, so %s",
            path,
            "the camera's colours are taken for sRGB" if unconverted else "LibRaw's is used",
        )
    return matrix


def _picture(raw: Any, path: Path) -> Picture:
    indices, sizes = _colour_indices(raw), raw.sizes
    visible, exif = raw.raw_image_visible, shot_exif(path, raw)
    mosaic = visible.copy()
    black = np.array(raw.black_level_per_channel)[indices]
    stated, brightest = raw.white_level - black.max(), int(mosaic.max()) - black.max()
    span = float(brightest if _NEARLY_WHITE * stated < brightest < stated else stated)
    gains = _balance(raw, path)[indices]
    pattern = "".join("RGBG"[index] for index in indices.flat)
    matrix = _matrix(raw, visible, indices, black, path)
    sensor = Sensor(pattern, black, span, gains / gains.min(), matrix, sizes.pixel_aspect)
    return Picture(mosaic, "YX", orientation=_ORIENTATIONS[sizes.flip], exif=exif, native={"raw": sensor})


def read_raw(path: Path, reading: Reading) -> Picture:
    """A camera's visible mosaic as it is stored, with its `Sensor` in `native["raw"]`."""
    try:
        rawpy = require("rawpy")
        try:
            with rawpy.RawPy() as raw:
                raw.open_file(str(path))
                reading.check_size((raw.sizes.raw_height, raw.sizes.raw_width), MAX_DECODED_PIXELS)
                raw.unpack()
                return _picture(raw, path)
        except rawpy.LibRawError as error:
            raise PixtuneError("damaged, cut short or not a raw file that LibRaw reads") from error
    except PixtuneError as error:
        raise PixtuneError(f"{path}: {error}") from error
