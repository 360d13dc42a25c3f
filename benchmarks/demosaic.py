"""Demosaicing: quality and time beside other libraries, memory, and the tone curve for raw files."""

import sys
import tempfile
from functools import partial
from pathlib import Path

import colour_demosaicing
import cv2
import numpy as np
import rawpy
from common import best_time, machine, mean_score, parser, peak_megabytes, print_table, read_set

import pixtune
from pixtune.cli.app import run
from pixtune.core.bayer import mosaic_of
from pixtune.restore.demosaicing import METHODS, demosaicer
from pixtune.restore.denoising import denoiser
from pixtune.restore.developing import ROOT, SRGB, Curve, inverse_srgb_curve, srgb_curve
from pixtune.restore.noisy_mosaics import Denoised

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from cameras import write_dng

INSIDE = np.s_[10:-10, 10:-10]


def score(images, results, *metric, **options):
    """Results are rounded, and 10 pixels are dropped on every side."""
    return mean_score([image[INSIDE] for image in images], [np.rint(r[INSIDE]) for r in results], *metric, **options)


def libraw(algorithm, folder, mosaic):
    """The time includes writing and reading an uncompressed DNG."""
    with rawpy.imread(str(write_dng(folder / "mosaic.dng", mosaic * np.uint16(257)))) as raw:
        plain = {"output_color": rawpy.ColorSpace.raw, "gamma": (1, 1), "no_auto_bright": True, "no_auto_scale": True}
        return raw.postprocess(demosaic_algorithm=algorithm, output_bps=16, **plain) / np.float32(257)


def demosaicers(folder, workers):
    yield from ((name, partial(pixtune.demosaic, pattern="RGGB", method=name, workers=workers)) for name in METHODS)
    yield "OpenCV, edge-aware", lambda mosaic: cv2.demosaicing(mosaic, cv2.COLOR_BayerRGGB2RGB_EA)
    yield "OpenCV, VNG", lambda mosaic: cv2.demosaicing(mosaic, cv2.COLOR_BayerRGGB2RGB_VNG)
    yield "colour-demosaicing, Malvar 2004", colour_demosaicing.demosaicing_CFA_Bayer_Malvar2004
    yield "colour-demosaicing, Menon 2007", colour_demosaicing.demosaicing_CFA_Bayer_Menon2007
    for name in ("AHD", "AAHD"):
        yield f"LibRaw, {name}", partial(libraw, rawpy.DemosaicAlgorithm[name], folder)


def quality_and_time(data, folder, workers):
    mcmaster, kodak = read_set(data / "mcmaster"), read_set(data / "kodak")
    for name, demosaic in demosaicers(folder, workers):
        scores = [score([image], [demosaic(mosaic_of(image, "RGGB"))]) for image in mcmaster + kodak]
        means = (f"{np.mean(scores[part]):.2f}" for part in np.s_[:18, 9:18, 18:])
        yield name, *means, f"{best_time(demosaic, mosaic_of(kodak[0], 'RGGB')):.3f}"


def memory(data, folder):
    scene = np.tile(mosaic_of(read_set(data / "kodak")[0], "RGGB"), (8, 8))[:4000, :6000]
    path = write_dng(folder / "large.dng", scene * np.uint16(257))
    yield ("pixtune demosaic large.dng", round(peak_megabytes(run, ["demosaic", str(path), "-o", f"{path}.tif"])))


def tone_curves(data):
    """Photographs become a camera's linear colours, are restored under each curve, and are scored as sRGB."""
    to_srgb, gains = np.array([[1.7, -0.6, -0.1], [-0.2, 1.6, -0.4], [0.0, -0.5, 1.5]]), np.array([2, 1, 1.5])
    images = [image[100:292, 100:292] for image in read_set(data / "mcmaster")[:9] + read_set(data / "kodak")[::2]]
    clean = [inverse_srgb_curve(image / 255) @ np.linalg.inv(to_srgb).T for image in images]
    rng = np.random.default_rng(0)
    noisy = [rng.normal(rng.poisson(1000 * camera / gains), 5) * gains / 1000 for camera in clean]
    plain, denoised = demosaicer("auto"), Denoised(demosaicer("auto"), denoiser("auto"))

    def developed(restorer, curve, cameras):
        results = (restorer.apply(curve.encode(mosaic_of(camera, "RGGB")), pattern="RGGB") for camera in cameras)
        return f"{score(images, [255 * srgb_curve(curve.decode(result) @ to_srgb.T) for result in results]):.2f}"

    for name, curve in {"linear": Curve(np.asarray, np.asarray), "sRGB": SRGB, "square root": ROOT}.items():
        yield name, developed(plain, curve, clean), developed(plain, curve, noisy), developed(denoised, curve, noisy)


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("table", nargs="?", choices=("quality", "memory", "curves"), default="quality")
    arguments.add_argument("--workers", type=int)
    given = arguments.parse_args()
    print(machine())
    with tempfile.TemporaryDirectory() as temporary:
        if given.table == "quality":
            header = ["Method", "McMaster 1–18", "McMaster 10–18", "Kodak", "Seconds, 768×512"]
            print_table(header, quality_and_time(given.data, Path(temporary), given.workers))
        elif given.table == "memory":
            print_table(["24 megapixels", "Peak MB"], memory(given.data, Path(temporary)))
        else:
            print_table(["Curve", "Clean", "Noisy", "Noisy, denoised"], tone_curves(given.data))
