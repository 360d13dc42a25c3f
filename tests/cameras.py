"""Camera raw files made from arrays."""

import numpy as np
import tifffile

XYZ_TO_SRGB = np.array([[3.2405, -1.5371, -0.4985], [-0.9693, 1.8760, 0.0416], [0.0556, -0.2040, 1.0572]])


def _rationals(values):
    return [number for value in np.ravel(values) for number in (round(value * 10000), 10000)]


def write_dng(
    path, mosaic, pattern="RGGB", *, black=0, white=65535, neutral=(1, 1, 1), from_srgb=None, corner=(0, 0), tags=()
):
    """`from_srgb` takes linear sRGB to balanced camera RGB. `corner` is the top and left of a masked margin."""
    side = round(len(pattern) ** 0.5)
    stored = np.pad(mosaic.astype(np.uint16), ((corner[0], 0), (corner[1], 0)))
    to_camera = np.diag(neutral) @ (np.eye(3) if from_srgb is None else from_srgb) @ XYZ_TO_SRGB
    entries = [
        (271, "s", 0, "Example"),
        (272, "s", 0, "Example One"),
        (33421, "H", 2, (side, side)),
        (33422, "B", side * side, ["RGB".index(colour) for colour in pattern]),
        (50706, "B", 4, (1, 4, 0, 0)),
        (50713, "H", 2, (2, 2)),
        (50714, "H", 4, np.broadcast_to(black, (2, 2)).ravel().tolist()),
        (50717, "H", 1, white),
        (50721, "2i", 9, _rationals(to_camera)),
        (50728, "2I", 3, _rationals(neutral)),
        (50778, "H", 1, 21),
        (50829, "H", 4, (*corner, *stored.shape)),
        *tags,
    ]
    tifffile.imwrite(path, stored, photometric="cfa", metadata=None, extratags=entries)
    return path
