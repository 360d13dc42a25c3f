import numpy as np
import pytest
import rawpy
import tifffile
from astropy.io import fits
from cameras import write_dng
from commands import refusal, succeeds
from PIL import Image
from PIL.ExifTags import IFD, Base
from scenes import photograph

from pixtune import io, metrics
from pixtune.core.bayer import PATTERNS, mosaic_of
from pixtune.restore.developing import inverse_srgb_curve

NEUTRAL = np.array([0.5, 1, 0.7])
FROM_SRGB = np.array([[0.7, 0.25, 0.05], [0.1, 0.75, 0.15], [0.02, 0.28, 0.7]])
BLACK, WHITE = np.array([[500, 510], [520, 530]]), 16000


def scene():
    return photograph(64, 80) * 0.8


def shoot(path, srgb, pattern="RGGB", noise=0, **options):
    camera = inverse_srgb_curve(srgb / 255) @ FROM_SRGB.T * NEUTRAL
    mosaic = mosaic_of(camera, pattern) * (WHITE - BLACK.min()) + np.tile(BLACK, np.array(srgb.shape[:2]) // 2)
    mosaic = np.random.default_rng(0).normal(mosaic, noise).clip(0, WHITE).round()
    return write_dng(path, mosaic, pattern, black=BLACK, white=WHITE, neutral=NEUTRAL, from_srgb=FROM_SRGB, **options)


def develop(source, *options, name="out.tif"):
    succeeds("demosaic", source, "-o", source.with_name(name), "--method", "fast", *options)
    return io.read(source.with_name(name))


def psnr(truth, picture):
    return metrics.psnr(truth, picture.pixels / np.iinfo(picture.pixels.dtype).max * 255, data_range=255)


@pytest.mark.parametrize(("pattern", "corner"), list(zip(PATTERNS, [(0, 0), (2, 4), (6, 2), (0, 8)], strict=True)))
def test_the_scene_comes_back(tmp_path, pattern, corner):
    picture = develop(shoot(tmp_path / "shot.DNG", scene(), pattern, corner=corner))
    assert picture.pixels.dtype == np.uint16
    assert picture.icc
    assert psnr(scene(), picture) > 36
    assert picture.pixels.mean((0, 1)) / 257 == pytest.approx(scene().mean((0, 1)), abs=0.3)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_turned_and_coloured_as_by_libraw(tmp_path, orientation):
    path = shoot(tmp_path / "shot.dng", scene(), corner=(1, 3), tags=[(274, "H", 1, orientation)])
    with rawpy.imread(str(path)) as raw:
        theirs = raw.postprocess(use_camera_wb=True, no_auto_bright=True, gamma=(2.4, 12.92))
    assert psnr(theirs, develop(path)) > 33


def test_linear_is_balanced_camera_rgb(tmp_path):
    picture = develop(shoot(tmp_path / "shot.dng", scene()), "--linear")
    assert picture.icc is None
    assert psnr(255 * inverse_srgb_curve(scene() / 255) @ FROM_SRGB.T, picture) > 42


def test_blown_highlights_are_white(tmp_path):
    assert develop(shoot(tmp_path / "shot.dng", np.full((32, 32, 3), 900))).pixels.min() == 65535


def test_jpeg_gets_eight_bits_and_the_exif(tmp_path):
    path = shoot(tmp_path / "shot.dng", scene(), tags=[(33434, "2I", 1, (1, 250)), (34855, "H", 1, 800)])
    assert psnr(scene(), develop(path, name="out.jpg")) > 34
    develop(path)
    for name in ("out.jpg", "out.tif"):
        exif = Image.open(tmp_path / name).getexif()
        assert exif[Base.Model] == "Example One"
        assert exif.get_ifd(IFD.Exif)[Base.ISOSpeedRatings] == 800
        assert float(exif.get_ifd(IFD.Exif)[Base.ExposureTime]) == 1 / 250


def test_denoising_helps_a_noisy_shot_and_spares_a_clean_one(tmp_path):
    truth = photograph(160, 160) * 0.8
    noisy, clean = shoot(tmp_path / "noisy.dng", truth, noise=80), shoot(tmp_path / "clean.dng", truth)
    assert psnr(truth, develop(noisy, "--denoise", name="a.tif")) > psnr(truth, develop(noisy, name="b.tif")) + 3
    assert psnr(truth, develop(clean, "--denoise")) > 36


def test_pixels_are_made_square(tmp_path):
    path = shoot(tmp_path / "shot.dng", scene(), tags=[(50718, "2I", 2, (3, 2, 1, 1))])
    assert develop(path).pixels.shape == (64, 120, 3)


def test_a_folder_of_raw_files_and_plain_mosaics(tmp_path):
    (tmp_path / "in").mkdir()
    shoot(tmp_path / "in" / "é [1].dng", scene(), "BGGR")
    io.write(tmp_path / "in" / "plain.png", mosaic_of(photograph(), "GRBG"))
    succeeds("demosaic", tmp_path / "in", "-o", tmp_path / "out", "--pattern", "grbg")
    assert psnr(scene(), io.read(tmp_path / "out" / "é [1].tif")) > 36
    assert psnr(photograph(), io.read(tmp_path / "out" / "plain.png")) > 38


def test_fits_names_its_own_pattern(tmp_path):
    fits.writeto(
        tmp_path / "sky.fits", mosaic_of(photograph(), "GRBG"), fits.Header({"BAYERPAT": "RGGB", "XBAYROFF": 1})
    )
    assert psnr(photograph(), develop(tmp_path / "sky.fits")) > 36


def test_refusals_name_the_file_and_the_cause(tmp_path):
    mosaic = mosaic_of(photograph(48, 48), "RGGB")
    io.write(tmp_path / "plain.png", mosaic)
    io.write(tmp_path / "colour.png", photograph())
    write_dng(tmp_path / "fuji.dng", mosaic, "GGRGGBGGBGGRBRGRBGGGBGGRGGRGGBRBGBRG")
    version = [(50706, "B", 4, (1, 4, 0, 0))]
    tifffile.imwrite(
        tmp_path / "linear.dng",
        photograph().astype(np.uint16),
        photometric=34892,
        extratags=version,
        planarconfig="contig",
    )
    (tmp_path / "cut.dng").write_bytes(write_dng(tmp_path / "whole.dng", mosaic).read_bytes()[:-2000])
    (tmp_path / "text.nef").write_text("not a photograph")
    causes = {
        "plain.png": "--pattern",
        "colour.png": "3 channels",
        "fuji.dng": "X-Trans",
        "linear.dng": "full-colour",
        "cut.dng": "cut short",
        "text.nef": "not a raw file",
    }
    for name, cause in causes.items():
        line = refusal("demosaic", tmp_path / name, "-o", tmp_path / "out.tif")
        assert name in line
        assert cause in line
    assert "exceed the limit" in refusal(
        "demosaic", tmp_path / "whole.dng", "-o", tmp_path / "out.tif", "--max-pixels", 99
    )
    assert not (tmp_path / "out.tif").exists()
