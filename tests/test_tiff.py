"""TIFF layouts, ImageJ and OME."""

from xml.etree import ElementTree

import numpy as np
import pytest
import tifffile
from commands import denoise, refusal
from PIL import Image
from scenes import noisy, photograph

from pixtune import io
from pixtune.core.arrays import cast
from pixtune.io.picture import Reading

COLOUR = photograph(40, 56)
GREY = COLOUR[..., 1]
RAMP = np.arange(256, dtype=np.uint16) * 257


def channels(*shape):
    """Flat planes, in which each channel's noise is twice that of the one before."""
    sizes = 20 * 2 ** np.arange(shape[-3])[:, None, None]
    return cast(1000 + sizes * np.random.default_rng(0).standard_normal(shape), np.uint16)


@pytest.fixture(params=["in memory", "streamed"])
def copy(request, tmp_path, monkeypatch):
    """Read in.tif and write it under another name."""
    if request.param == "streamed":
        monkeypatch.setattr("pixtune.io.disk.STREAM_BYTES", 0)

    def copy(name="out.tif"):
        io.write(tmp_path / name, io.read_all(tmp_path / "in.tif", Reading(scratch=tmp_path)), note="made by a test")
        return tmp_path / name

    return copy


@pytest.mark.parametrize(
    ("stored", "options", "shown"),
    [
        (np.moveaxis(COLOUR, 2, 0), {"photometric": "rgb", "planarconfig": "separate", "compression": "lzw"}, None),
        (COLOUR, {"tile": (16, 32), "compression": "lzw"}, None),
        (np.stack([COLOUR] * 3), {"bigtiff": True}, None),
        (GREY / 7, {"byteorder": ">", "compression": "zlib", "predictor": True, "rowsperstrip": 7}, None),
        (GREY.astype(np.int16), {"byteorder": ">"}, None),
        (COLOUR, {"photometric": "minisblack", "planarconfig": "contig"}, None),
        (np.stack([GREY] * 3), {"photometric": "minisblack", "metadata": None}, None),
        (GREY, {"photometric": "miniswhite"}, 255 - GREY),
        (GREY / 7, {"photometric": "miniswhite"}, None),
        (GREY >> 4, {"bitspersample": 4}, (GREY >> 4) * 17),
        (GREY, {"colormap": np.stack([RAMP, RAMP[::-1], 0 * RAMP])}, np.dstack([GREY, 255 - GREY, 0 * GREY])),
    ],
)
def test_layouts(tmp_path, copy, stored, options, shown):
    tifffile.imwrite(tmp_path / "in.tif", stored, **options)
    expected = stored if shown is None else shown
    with tifffile.TiffFile(copy()) as result, tifffile.TiffFile(tmp_path / "in.tif") as source:
        np.testing.assert_array_equal(result.asarray(), expected, strict=True)
        assert result.pages[0].software == "made by a test"
        assert shown is not None or result.pages[0].photometric == source.pages[0].photometric


def test_tags_are_kept(tmp_path, copy):
    tags = [(274, "H", 1, 6), (315, "s", 0, "An author"), (33550, "d", 3, (0.5, 0.5, 0)), (34737, "s", 0, "WGS 84|")]
    options = {"resolution": (120, 60), "resolutionunit": "centimeter", "iccprofile": b"profile"}
    tifffile.imwrite(tmp_path / "in.tif", COLOUR, description="5 µm".encode(), metadata=None, extratags=tags, **options)
    with tifffile.TiffFile(copy()) as result:
        page = result.pages[0]
        assert [page.tags.valueof(tag[0]) for tag in tags] == [tag[3] for tag in tags]
        assert (page.description, page.resolution, page.resolutionunit) == ("5 µm", (120, 60), 3)
        assert page.iccprofile == b"profile"


def test_ycbcr_is_read_as_rgb(tmp_path):
    Image.fromarray(COLOUR).convert("YCbCr").save(tmp_path / "in.tif", compression="tiff_lzw")
    assert np.abs(io.read(tmp_path / "in.tif").pixels - COLOUR.astype(int)).max() <= 3


def test_imagej_unit_outside_ascii(tmp_path, copy):
    tifffile.imwrite(
        tmp_path / "in.tif", GREY, description="ImageJ=1.53\nunit=µm\n".encode(), metadata=None, resolution=(2, 2)
    )
    assert io.read(copy()).spacing == {"X": 0.5, "Y": 0.5}


def test_no_data_value_is_a_gap(tmp_path):
    heights = np.where(np.eye(40, 56), -9999, channels(1, 40, 56)[0].astype(np.int16))
    tifffile.imwrite(tmp_path / "in.tif", heights, extratags=[(42113, "s", 0, "-9999")])
    result = tifffile.imread(denoise(tmp_path / "in.tif", tmp_path / "out.tif"))
    assert np.array_equal(result == -9999, heights == -9999)
    assert result[heights > 0].std() < 10


def write_hyperstack(path, pixels):
    facts = {"axes": "ZCYX", "unit": "um", "spacing": 2.0, "mode": "composite", "Labels": ["DAPI", "GFP", "RFP"] * 2}
    facts |= {
        "Info": "40× oil",
        "Ranges": (0.0, 9.0) * 3,
        "LUTs": [np.tile(np.arange(256, dtype=np.uint8), (3, 1))] * 3,
    }
    tifffile.imwrite(path, pixels, imagej=True, resolution=(4, 4), metadata=facts)


def test_imagej_metadata_is_kept(tmp_path, copy):
    write_hyperstack(tmp_path / "in.tif", channels(2, 3, 40, 56))
    with tifffile.TiffFile(copy()) as result, tifffile.TiffFile(tmp_path / "in.tif") as source:
        np.testing.assert_equal(result.imagej_metadata, source.imagej_metadata)
        np.testing.assert_equal(result.asarray(), source.asarray())
        assert (result.series[0].axes, result.pages[0].resolution) == ("ZCYX", (4, 4))


def test_imagej_channels_are_not_mixed_as_rgb(tmp_path):
    pixels = channels(2, 3, 40, 56)
    write_hyperstack(tmp_path / "in.tif", pixels)
    first = tifffile.imread(denoise(tmp_path / "in.tif", tmp_path / "first.tif"))
    pixels[:, 1:, 10:20] += 5000
    write_hyperstack(tmp_path / "in.tif", pixels)
    assert np.array_equal(tifffile.imread(denoise(tmp_path / "in.tif", tmp_path / "second.tif"))[:, 0], first[:, 0])
    assert (first.std((0, 2, 3)) < [10, 20, 40]).all()


def test_imagej_palette_only_tints(tmp_path, copy):
    colormap = np.stack([0 * RAMP, RAMP, 0 * RAMP])
    tifffile.imwrite(tmp_path / "in.tif", GREY, imagej=True, colormap=colormap)
    with tifffile.TiffFile(copy()) as result:
        np.testing.assert_equal((result.asarray(), result.pages[0].colormap), (GREY, colormap))


@pytest.mark.parametrize("middle", ["middle.ome.tif", "middle.ome.zarr"])
def test_pixel_size_and_channel_names_cross_formats(tmp_path, copy, middle):
    write_hyperstack(tmp_path / "in.tif", channels(2, 3, 40, 56))
    io.write(tmp_path / "out.tif", io.read(copy(middle)))
    with tifffile.TiffFile(tmp_path / "out.tif") as result:
        pixels = ElementTree.fromstring(result.ome_metadata).find(".//{*}Pixels")
        assert [float(pixels.get(f"PhysicalSize{axis}")) for axis in "XYZ"] == [0.25, 0.25, 2]
        assert [channel.get("Name") for channel in pixels.findall("{*}Channel")] == ["DAPI", "GFP", "RFP"]
        assert np.array_equal(result.asarray().swapaxes(0, result.series[0].axes.index("Z")), channels(2, 3, 40, 56))


def test_ome_with_several_images(tmp_path):
    with tifffile.TiffWriter(tmp_path / "in.ome.tif") as file:
        facts = {"axes": "TCYX", "PhysicalSizeX": 0.1, "Channel": {"Name": ["α", "β", "γ", "δ"]}, "Name": "well <1>"}
        file.write(channels(2, 4, 32, 40), photometric="minisblack", metadata=facts)
        file.write(cast(noisy(COLOUR), np.uint8), metadata={"Name": "overview"})
    with tifffile.TiffFile(denoise(tmp_path / "in.ome.tif", tmp_path / "out.ome.tif", "--dtype", "float32")) as result:
        assert [(series.name, series.axes) for series in result.series] == [("well <1>", "TCYX"), ("overview", "YXS")]
        assert all(
            text in result.ome_metadata for text in ('Name="δ"', 'PhysicalSizeX="0.1"', 'Type="float"', "pixtune")
        )
        assert (result.series[0].asarray().std((0, 2, 3)) < [10, 20, 40, 80]).all()
        assert np.abs(result.series[1].asarray() - COLOUR).mean() < 10


def test_pyramid_is_made_anew(tmp_path, copy):
    with tifffile.TiffWriter(tmp_path / "in.tif", ome=True) as file:
        file.write(COLOUR, subifds=1, tile=(16, 16))
        file.write(0 * COLOUR[::2, ::2], subfiletype=1, tile=(16, 16))
    with tifffile.TiffFile(copy()) as result:
        whole, half = (level.asarray() for level in result.series[0].levels)
    assert np.array_equal(whole, COLOUR)
    assert np.abs(half - COLOUR.reshape(20, 2, 28, 2, 3).mean((1, 3))).max() <= 0.5


def test_appended_frames_are_one_stack(tmp_path):
    for frame in channels(3, 40, 56):
        tifffile.imwrite(tmp_path / "in.tif", frame, append=True)
    [picture] = io.read_all(tmp_path / "in.tif")
    assert np.array_equal(picture.pixels, channels(3, 40, 56))
    assert picture.layout.channel_axis is None


def test_pages_of_different_sizes(tmp_path):
    Image.fromarray(GREY).save(tmp_path / "in.tif", save_all=True, append_images=[Image.fromarray(COLOUR[:30])])
    assert "2 images" in refusal("denoise", tmp_path / "in.tif", "-o", tmp_path / "out.png")
    with tifffile.TiffFile(denoise(tmp_path / "in.tif", tmp_path / "out.tif")) as result:
        assert [page.shape for page in result.pages] == [(40, 56), (30, 56, 3)]


@pytest.mark.parametrize("options", [{"imagej": True}, {"ome": True}, {}, {"metadata": None, "compression": "zlib"}])
def test_stack_that_is_cut_short_loses_no_pages_in_silence(tmp_path, options):
    tifffile.imwrite(tmp_path / "in.tif", channels(6, 40, 56), **options)
    (tmp_path / "in.tif").write_bytes((tmp_path / "in.tif").read_bytes()[:12_000])
    assert "cut short" in refusal("denoise", tmp_path / "in.tif", "-o", tmp_path / "out.tif")


@pytest.mark.parametrize("compression", [None, "zlib"])
@pytest.mark.parametrize("side", [100_000, 2_000_000])
def test_header_that_claims_too_much(tmp_path, compression, side):
    tifffile.imwrite(tmp_path / "in.tif", GREY, metadata=None, compression=compression)
    with tifffile.TiffFile(tmp_path / "in.tif", mode="r+") as file:
        for name in "ImageWidth", "ImageLength":
            file.pages[0].tags[name].overwrite(side)
    line = refusal("denoise", tmp_path / "in.tif", "-o", tmp_path / "out.tif")
    assert ("limit" if side > 100_000 else "damaged") in line or "cut short" in line
