"""FITS files through the command."""

import numpy as np
import pytest
from astropy.io import fits
from astropy.wcs import WCS
from commands import denoise, refusal

from pixtune import io
from pixtune.io.picture import Reading

SKY = (1000 + 50 * np.random.default_rng(0).standard_normal((40, 56))).astype(np.float32)


def sky_header():
    wcs = WCS(naxis=2)
    wcs.wcs.ctype, wcs.wcs.crval, wcs.wcs.cdelt = ["RA---TAN", "DEC--TAN"], [250.4, 36.5], [-1e-4, 1e-4]
    return wcs.to_header() + fits.Header([("OBJECT", "M13", "a cluster"), ("HISTORY", "flat-fielded")])


@pytest.mark.parametrize("name", ["a.fits", "a.FIT.gz", "a.fits.fz"])
@pytest.mark.parametrize("dtype", ["u1", "i1", "i2", "u2", "i4", "u4", "i8", "f4", "f8"])
def test_every_type_survives(tmp_path, monkeypatch, name, dtype):
    monkeypatch.setattr("pixtune.io.disk.STREAM_BYTES", 0)
    cube = np.frombuffer(np.random.default_rng(0).bytes(2 * 5 * 7 * int(dtype[1])), dtype).reshape(2, 5, 7)
    fits.writeto(tmp_path / "in.fits", cube, sky_header())
    io.write(tmp_path / name, io.read_all(tmp_path / "in.fits", Reading(scratch=tmp_path)))
    with fits.open(tmp_path / name) as units:
        units.verify("exception")
        assert (units[-1].data.dtype.name, units[-1].header["OBJECT"]) == (cube.dtype.name, "M13")
        np.testing.assert_array_equal(units[-1].data, cube)


def test_scaled_integers_with_blanks(tmp_path):
    unit = fits.PrimaryHDU(np.rint((SKY - 900) * 4).astype(np.int16), sky_header())
    unit.data[3, 4] = -32768
    unit.header.update(BSCALE=0.25, BZERO=900, BLANK=-32768)
    unit.writeto(tmp_path / "in.fits")
    result = fits.getdata(denoise(tmp_path / "in.fits", tmp_path / "out.fits"))
    assert np.argwhere(np.isnan(result)).tolist() == [[3, 4]]
    assert np.nanmean(result) == pytest.approx(1000, abs=4)
    assert np.nanstd(result) < 20


@pytest.mark.parametrize("science", ["SCI", "CCD1"])
@pytest.mark.parametrize("name", ["a.fits", "a.fits.gz", "a.fits.fz"])
def test_only_science_planes_change(tmp_path, name, science):
    kind = fits.CompImageHDU if name.endswith("fz") else fits.ImageHDU
    units = [
        fits.PrimaryHDU(header=fits.Header({"TELESCOP": "test"})),
        kind(SKY, sky_header(), science),
        kind(SKY / 20, name="ERR"),
        kind((SKY > 1050).astype(np.uint16), name="DQ"),
        fits.BinTableHDU.from_columns([fits.Column("flux", "E", array=SKY[0])]),
        kind(SKY.astype(np.uint16), name=science),
    ]
    fits.HDUList(units).writeto(tmp_path / name, checksum=True)
    output = denoise(tmp_path / name, tmp_path / f"clean-{name}")
    with fits.open(tmp_path / name) as before, fits.open(output, checksum=True) as after:
        assert [unit.name for unit in after] == [unit.name for unit in before]
        assert all(np.array_equal(after[number].data, before[number].data) for number in (2, 3, 4))
        assert after[0].header == before[0].header
        assert max(after[1].data.std(), after[5].data.std()) < 20
        assert after[5].data.dtype == np.uint16
        assert WCS(after[1].header).wcs.compare(WCS(before[1].header).wcs)
        assert list(after[1].header["HISTORY"]) == ["flat-fielded", "pixtune 0.1.0 denoise, method nlm"]
        assert "those of the input" in str(after["ERR"].header["HISTORY"])


def test_cube_of_three_is_no_colour_image(tmp_path):
    fits.writeto(tmp_path / "in.fits", np.stack([SKY, 10 * SKY[::-1], np.full_like(SKY, np.nan)])[None])
    result = fits.getdata(denoise(tmp_path / "in.fits", tmp_path / "out.fits", "--residual", tmp_path / "removed.fits"))
    assert np.isnan(result[0, 2]).all()
    assert result[0, 0].std() < 20
    np.testing.assert_allclose(result + fits.getdata(tmp_path / "removed.fits"), fits.getdata(tmp_path / "in.fits"))


def test_header_that_breaks_the_standard(tmp_path):
    fits.writeto(tmp_path / "in.fits", SKY, fits.Header({"OBSERVER": "someone", "FILTER": "V"}))
    content = (tmp_path / "in.fits").read_bytes().replace(b"'someone '", b"some one  ").replace(b"FILTER", b"filter")
    (tmp_path / "in.fits").write_bytes(content)
    header = fits.getheader(denoise(tmp_path / "in.fits", tmp_path / "out.fits"))
    assert (header["OBSERVER"], header["FILTER"]) == ("some one", "V")


@pytest.mark.parametrize(("change", "whole"), [(-2000, True), (18, True), (-3000, False), (-11_600, False)])
def test_odd_ends_of_a_file(tmp_path, change, whole):
    fits.HDUList([fits.PrimaryHDU(SKY), fits.ImageHDU(SKY, name="ERR")]).writeto(tmp_path / "in.fits")
    content = (tmp_path / "in.fits").read_bytes()
    (tmp_path / "in.fits").write_bytes((content + b"x" * 18)[: len(content) + change])
    if whole:
        assert np.array_equal(fits.getdata(denoise(tmp_path / "in.fits", tmp_path / "out.fits"), "ERR"), SKY)
    else:
        assert "it is cut short" in refusal("denoise", tmp_path / "in.fits", "-o", tmp_path / "out.fits")


def test_table_is_no_image(tmp_path):
    fits.BinTableHDU.from_columns([fits.Column("flux", "E", array=SKY[0])]).writeto(tmp_path / "in.fits")
    assert "no image" in refusal("denoise", tmp_path / "in.fits", "-o", tmp_path / "out.fits")
