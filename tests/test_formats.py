"""PNG, JPEG, WebP and npy files through the command, checked with other readers."""

import struct
import sys
import zlib
from itertools import pairwise

import imagecodecs
import numpy as np
import pytest
import tifffile
from commands import denoise, refusal, succeeds
from PIL import Image, ImageCms, ImageOps, PngImagePlugin
from scenes import noisy, photograph

from pixtune import io
from pixtune.core.arrays import cast

PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
CLEAN = photograph(48, 64)
NOISY = cast(noisy(CLEAN, 10), np.uint8)


def error(image, reference=CLEAN):
    return np.sqrt(np.mean((np.asarray(image, float) - reference) ** 2))


def png_bytes(width, height, depth, colour_type, interlace, rows):
    def chunk(kind, body):
        return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))

    header = struct.pack(">IIBBBBB", width, height, depth, colour_type, 0, 0, interlace)
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND", b"")


@pytest.mark.parametrize("colours", [1, 3])
def test_png_keeps_16_bits_and_alpha(tmp_path, colours):
    clean = CLEAN[..., :colours] * 257.0
    alpha = np.random.default_rng(0).integers(65536, size=(48, 64, 1), dtype=np.uint16)
    imagecodecs.imwrite(tmp_path / "in.png", np.dstack([cast(noisy(clean, 2500), np.uint16), alpha]))
    result = imagecodecs.imread(denoise(tmp_path / "in.png", tmp_path / "out.png"))
    assert result.dtype == np.uint16
    assert np.array_equal(result[..., -1:], alpha)
    assert error(result[..., :-1], clean) < 2000


def test_png_keeps_profile_text_and_resolution(tmp_path):
    notes = PngImagePlugin.PngInfo()
    notes.add_itxt("Title", "細胞")
    notes.add(b"gAMA", struct.pack(">I", 100_000))
    Image.fromarray(NOISY).save(tmp_path / "in.png", icc_profile=PROFILE, pnginfo=notes, dpi=(300, 300))
    with Image.open(denoise(tmp_path / "in.png", tmp_path / "out.png")) as result:
        assert (result.info["icc_profile"], result.info["Title"], result.info["gamma"]) == (PROFILE, "細胞", 1)
        assert result.info["dpi"] == pytest.approx((300, 300), abs=0.1)
        assert result.info["Software"].startswith("pixtune 0.1.0 denoise, method nlm")


def test_palette_png_is_read_as_colours(tmp_path):
    image = Image.fromarray(NOISY).quantize(200)
    image.save(tmp_path / "in.png", transparency=0)
    with Image.open(tmp_path / "in.png") as saved:
        assert np.array_equal(io.read(tmp_path / "in.png").pixels, saved.convert("RGBA"))


def test_interlaced_png(tmp_path):
    grey = NOISY[:16, :16, 0]
    passes = [(0, 0, 8, 8), (0, 4, 8, 8), (4, 0, 8, 4), (0, 2, 4, 4), (2, 0, 4, 2), (0, 1, 2, 2), (1, 0, 2, 1)]
    rows = b"".join(b"\0" + row.tobytes() for y, x, down, right in passes for row in grey[y::down, x::right])
    (tmp_path / "in.png").write_bytes(png_bytes(16, 16, 8, 0, 1, rows))
    assert np.array_equal(io.read(tmp_path / "in.png").pixels, grey)


def rotated_jpeg(path, orientation):
    exif = Image.Exif()
    exif.update({274: orientation, 271: "Maker"})
    exif.get_ifd(0x8769)[34855] = 6400
    xmp = b'<x:xmpmeta xmlns:x="adobe:ns:meta/" tiff:Orientation="%d"/>' % orientation
    Image.fromarray(NOISY).save(path, quality=98, subsampling=0, exif=exif, icc_profile=PROFILE, xmp=xmp)
    with Image.open(path) as image:
        return np.asarray(ImageOps.exif_transpose(image))


@pytest.mark.parametrize("orientation", range(1, 9))
def test_read_turns_pixels_as_a_viewer_does(tmp_path, orientation):
    shown = rotated_jpeg(tmp_path / "in.jpg", orientation)
    assert np.array_equal(io.read(tmp_path / "in.jpg").pixels, shown)
    [stored] = io.read_all(tmp_path / "in.jpg")
    assert np.array_equal(stored.as_stored(shown[..., 0]), stored.pixels[..., 0])


@pytest.mark.parametrize("name", ["out.jpg", "out.png", "out.webp", "out.tif"])
def test_rotated_jpeg_stays_the_same_way_up(tmp_path, name):
    shown = rotated_jpeg(tmp_path / "in.jpg", 6)
    with Image.open(denoise(tmp_path / "in.jpg", tmp_path / name)) as result:
        assert result.info["icc_profile"] == PROFILE
        assert result.getexif()[271] == "Maker"
        assert result.getexif().get_ifd(0x8769)[34855] == 6400
        assert error(ImageOps.exif_transpose(result), shown) < 12


def test_exif_survives_tiff(tmp_path):
    rotated_jpeg(tmp_path / "in.jpg", 1)
    for source, target in pairwise(("in.jpg", "a.tif", "b.tif", "out.jpg")):
        io.write(tmp_path / target, io.read(tmp_path / source))
    with Image.open(tmp_path / "out.jpg") as result:
        assert result.getexif().get_ifd(0x8769)[34855] == 6400


def test_damaged_exif_does_not_matter(tmp_path):
    Image.fromarray(NOISY).save(tmp_path / "in.jpg", exif=b"Exif\0\0nonsense")
    assert denoise(tmp_path / "in.jpg", tmp_path / "out.tif").exists()


def test_quality(tmp_path):
    Image.fromarray(NOISY).save(tmp_path / "in.png")
    exact = imagecodecs.imread(denoise(tmp_path / "in.png", tmp_path / "out.png"))
    high = imagecodecs.imread(denoise(tmp_path / "in.png", tmp_path / "high.jpg"))
    low = imagecodecs.imread(denoise(tmp_path / "in.png", tmp_path / "low.jpg", "--quality", 30))
    assert error(high, exact) < 3.5 < error(low, exact)
    assert np.array_equal(
        imagecodecs.imread(denoise(tmp_path / "in.png", tmp_path / "a.webp", "--quality", 100)), exact
    )


def test_cmyk_jpeg_has_no_alpha(tmp_path):
    inks = cast(noisy(np.full((48, 64, 4), 100), 10), np.uint8)
    Image.frombytes("CMYK", (64, 48), inks.tobytes()).save(tmp_path / "in.jpg", quality=100)
    with Image.open(denoise(tmp_path / "in.jpg", tmp_path / "out.jpg")) as result:
        assert result.mode == "CMYK"
        assert (np.abs(np.asarray(result) - 100.0).mean((0, 1)) < 4).all()


def test_content_decides_among_photo_formats(tmp_path):
    Image.fromarray(NOISY).save(tmp_path / "download.jpg", "PNG")
    assert np.array_equal(io.read(tmp_path / "download.jpg").pixels, NOISY)


def test_npy_keeps_type_and_shape(tmp_path):
    stack = np.asfortranarray(noisy(np.stack([CLEAN[..., 0]] * 3), 10)).astype(">f8")
    np.save(tmp_path / "in.npy", stack)
    result = np.load(denoise(tmp_path / "in.npy", tmp_path / "out.npy"))
    assert result.dtype == np.float64
    assert error(result, CLEAN[..., 0]) < 8


def test_low_counts_are_written_as_floats(tmp_path):
    tifffile.imwrite(tmp_path / "in.tif", np.random.default_rng(0).poisson(2.3, (64, 64)).astype(np.uint16))
    [line] = succeeds("denoise", tmp_path / "in.tif", "-o", tmp_path / "out.tif", "--method", "nlm").lines
    assert "float32" in line
    assert tifffile.imread(tmp_path / "out.tif").mean() == pytest.approx(2.3, rel=0.03)
    assert tifffile.imread(denoise(tmp_path / "in.tif", tmp_path / "b.tif", "--dtype", "uint16")).dtype == np.uint16
    assert imagecodecs.imread(denoise(tmp_path / "in.tif", tmp_path / "c.png")).dtype == np.uint16


@pytest.mark.parametrize(
    ("pixels", "name", "cause"),
    [
        (np.ones((8, 8), np.float32), "out.jpg", "float32 pixels; .tif can"),
        (np.ones((8, 8), np.uint16), "out.jpg", "uint16 pixels; .png can"),
        (np.ones((8, 8, 4), np.uint8), "out.jpg", "transparency; .png can"),
        (np.ones((5, 8, 8), np.uint8), "out.png", "a stack"),
        (np.ones((8, 8), np.uint8), "out.xyz", "known format"),
        (np.ones(8), "out.npy", "two or more axes"),
        (np.ones((8, 8), complex), "out.npy", "complex"),
    ],
)
def test_output_that_cannot_hold_the_data(tmp_path, monkeypatch, pixels, name, cause):
    monkeypatch.delattr("pixtune.tiling.restorer.Restorer.run")  # the work must not start
    np.save(tmp_path / "in.npy", pixels)
    assert cause in refusal("denoise", tmp_path / "in.npy", "-o", tmp_path / name)
    assert [path.name for path in tmp_path.iterdir()] == ["in.npy"]


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".webp", ".tif", ".fits", ".npy"])
@pytest.mark.parametrize("kept", [0, 0.02, 0.6])
def test_file_that_is_cut_short(tmp_path, suffix, kept):
    source = tmp_path / f"in{suffix}"
    io.write(source, NOISY)
    source.write_bytes(source.read_bytes()[: int(kept * source.stat().st_size)])
    assert source.name in refusal("denoise", source, "-o", tmp_path / "out.tif")
    assert list(tmp_path.iterdir()) == [source]


def test_what_cannot_be_restored_is_refused_by_name(tmp_path):
    Image.new("1", (8, 8)).save(tmp_path / "mask.png")
    Image.new("1", (8, 8)).save(tmp_path / "mask.tif")
    Image.new("L", (8, 8)).save(tmp_path / "film.png", save_all=True, append_images=[Image.new("L", (8, 8), 9)])
    for name, cause in ("mask.png", "one-bit"), ("mask.tif", "one-bit"), ("film.png", "animation"):
        assert cause in refusal("denoise", tmp_path / name, "-o", tmp_path / "out.tif")


def test_pixel_limit(tmp_path):
    (tmp_path / "huge.png").write_bytes(png_bytes(60_000, 60_000, 8, 0, 0, b""))
    assert "--max-pixels" in refusal("denoise", tmp_path / "huge.png", "-o", tmp_path / "out.png")
    assert "damaged" in refusal("denoise", tmp_path / "huge.png", "-o", tmp_path / "out.png", "--max-pixels", "4e9")
    for name in "in.tif", "in.fits", "in.npy", "in.zarr":
        io.write(tmp_path / name, NOISY)
        assert "limit of 100" in refusal("denoise", tmp_path / name, "-o", tmp_path / "out.tif", "--max-pixels", 100)


def test_missing_extra_names_its_install_command(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "astropy", None)
    io.write(tmp_path / "in.png", NOISY)
    assert 'pip install "pixtune[fits]"' in refusal("denoise", tmp_path / "in.png", "-o", tmp_path / "out.fits")
