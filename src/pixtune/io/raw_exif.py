"""The EXIF of a shot, from a camera raw file."""

import io
from contextlib import suppress
from pathlib import Path
from typing import Any

from PIL import Image
from PIL.ExifTags import IFD, Base

_MAIN = (Base.Make, Base.Model, Base.DateTime, Base.Artist, Base.Copyright, Base.ImageDescription)

# Older raw files keep these among the main tags.
_SHOT = (
    Base.ExposureTime,
    Base.FNumber,
    Base.ExposureProgram,
    Base.ISOSpeedRatings,
    Base.DateTimeOriginal,
    Base.ExposureBiasValue,
    Base.MeteringMode,
    Base.Flash,
    Base.FocalLength,
)

# These describe the raw pixels, or point into the raw file.
_STALE = (Base.MakerNote, Base.CFAPattern, Base.ExifImageWidth, Base.ExifImageHeight, Base.ColorSpace, IFD.Interop)


def _directories(exif: Image.Exif) -> tuple[dict[int, Any], ...]:
    shot = {tag: exif[tag] for tag in _SHOT if tag in exif} | exif.get_ifd(IFD.Exif)
    return (
        {tag: exif[tag] for tag in _MAIN if tag in exif},
        {tag: value for tag, value in shot.items() if tag not in _STALE},
        exif.get_ifd(IFD.GPSInfo),
    )


def _stored(path: Path, raw: Any) -> tuple[dict[int, Any], ...]:
    """Main, shot and GPS tags. Most raw files are TIFFs, and most others hold a JPEG preview with the same tags."""
    with suppress(Exception), path.open("rb") as file:  # readers raise anything on what they do not know
        exif = Image.Exif()
        exif.load_from_fp(file)
        return _directories(exif)
    with suppress(Exception):
        return _directories(Image.open(io.BytesIO(raw.extract_thumb().data)).getexif())
    return {}, {}, {}


def _from_libraw(raw: Any) -> dict[int, Any]:
    shot = raw.other
    tags = {
        Base.ISOSpeedRatings: min(round(shot.iso_speed), 0xFFFF),
        Base.ExposureTime: shot.shutter_speed,
        Base.FNumber: round(shot.aperture, 1),
        Base.FocalLength: round(shot.focal_length, 1),
        Base.DateTimeOriginal: shot.timestamp.year > 1970 and f"{shot.timestamp:%Y:%m:%d %H:%M:%S}",
        Base.LensModel: raw.lens.model,
    }
    return {tag: value for tag, value in tags.items() if value}


def shot_exif(path: Path, raw: Any) -> bytes:
    """An EXIF block for the developed picture. `raw` is the file as rawpy opened it."""
    main, shot, place = _stored(path, raw)
    exif = Image.Exif()
    exif.update(main)
    exif.update({name: tags for name, tags in ((IFD.Exif, _from_libraw(raw) | shot), (IFD.GPSInfo, place)) if tags})
    return exif.tobytes()
