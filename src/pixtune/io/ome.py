"""The XML in an OME-TIFF."""

import math
import uuid
from dataclasses import dataclass, replace
from xml.etree import ElementTree

from tifffile import OmeXml

from pixtune.io.picture import MICROMETRES, Picture

_TYPES = {"float32": "float", "float64": "double"}
_SECONDS = {"s": 1.0, "ms": 1e-3, "min": 60.0, "h": 3600.0}


@dataclass(frozen=True)
class Place:
    """One Image of a document."""

    xml: str
    number: int


def describe(picture: Picture, xml: str, pixels: ElementTree.Element, number: int) -> Picture:
    spacing = {
        axis: float(size) * unit
        for axis in "XYZ"
        if (size := pixels.get(f"PhysicalSize{axis}"))
        and (unit := MICROMETRES.get(pixels.get(f"PhysicalSize{axis}Unit", "µm")))
    }
    if (step := pixels.get("TimeIncrement")) and (unit := _SECONDS.get(pixels.get("TimeIncrementUnit", "s"))):
        spacing["T"] = float(step) * unit
    names = tuple(channel.get("Name", "") for channel in pixels.iterfind("{*}Channel"))
    return replace(
        picture,
        spacing=spacing,
        channel_names=names if any(names) else (),
        native={**picture.native, "OME": Place(xml, number)},
    )


def pixels_elements(xml: str) -> list[ElementTree.Element]:
    return ElementTree.fromstring(xml).findall("{*}Image/{*}Pixels")


def _page_count(picture: Picture) -> int:
    return picture.pixels.size // math.prod(picture.length(axis) for axis in "YXS")


def _updated(pictures: list[Picture], note: str) -> str:
    """The source's document, with all that it says of the experiment, pointing at the pages now written."""
    root = ElementTree.fromstring(pictures[0].native["OME"].xml)
    namespace = root.tag.removesuffix("OME")
    root.attrib |= {"UUID": uuid.uuid4().urn, "Creator": note}
    images = root.findall("{*}Image")
    first_page = 0
    for picture in pictures:
        [pixels] = images[picture.native["OME"].number].findall("{*}Pixels")
        kind = _TYPES.get(picture.pixels.dtype.name, picture.pixels.dtype.name)
        if pixels.get("Type") != kind:
            pixels.attrib.pop("SignificantBits", None)
        pixels.attrib |= {"Type": kind, "BigEndian": "false"}
        for old in pixels.findall("{*}TiffData"):
            pixels.remove(old)
        pages = ElementTree.Element(f"{namespace}TiffData", IFD=str(first_page), PlaneCount=str(_page_count(picture)))
        pixels.insert(len(pixels.findall("{*}Channel")), pages)
        first_page += _page_count(picture)
    for number in set(range(len(images))) - {picture.native["OME"].number for picture in pictures}:
        root.remove(images[number])
    for element in root.iter():  # readers expect <OME xmlns=...>, which ElementTree cannot write by itself
        element.tag = element.tag.removeprefix(namespace)
    root.set("xmlns", namespace.strip("{}"))
    return ElementTree.tostring(root, "unicode", xml_declaration=True)


def _new(pictures: list[Picture], note: str) -> str:
    document = OmeXml(Creator=note)
    for picture in pictures:
        facts: dict[str, object] = {
            "TimeIncrement" if axis == "T" else f"PhysicalSize{axis}": step for axis, step in picture.spacing.items()
        }
        if len(picture.channel_names) == picture.length("C"):
            facts["Channel"] = {"Name": list(picture.channel_names)}
        samples, last = picture.length("S"), picture.axes[-1] == "S"
        stored = (1 if last else samples, 1, picture.length("Y"), picture.length("X"), samples if last else 1)
        pixels = picture.pixels
        document.addimage(pixels.dtype, pixels.shape, (_page_count(picture), *stored), axes=picture.named_axes, **facts)
    return document.tostring(declaration=True)


def document(pictures: list[Picture], note: str) -> bytes:
    return (_updated if all("OME" in picture.native for picture in pictures) else _new)(pictures, note).encode()
