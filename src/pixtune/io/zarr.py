"""Zarr arrays and groups, and OME-Zarr images, plates and collections."""

import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import zarr

from pixtune.core.errors import PixtuneError
from pixtune.core.extras import require
from pixtune.core.lazy import Index, LazyArray, is_dask, moveaxis
from pixtune.core.types import Array
from pixtune.io.picture import MICROMETRES, Picture, Reading, Writing
from pixtune.io.pyramid import shrunk

_UNITS = {**MICROMETRES, "second": 1.0, "millisecond": 1e-3, "minute": 60.0, "hour": 3600.0}
_AXES = {"T": ("time", "second"), "C": ("channel", None)} | dict.fromkeys("ZYX", ("space", "micrometer"))
_CHUNK = 1024


@dataclass(frozen=True)
class Source:
    store: Path

    arrays: tuple[str, ...]
    """The image's place in the store, then that of each smaller level."""


class StoredArray(LazyArray):
    def __init__(self, array: Any) -> None:
        self.array, self.shape, self.dtype = array, array.shape, array.dtype

    def __getitem__(self, index: Index) -> Array:
        try:
            return self.array[index]
        except Exception as error:  # codecs raise anything on a damaged chunk
            raise PixtuneError(f"a chunk is damaged or cannot be read ({error})") from error

    def as_dask(self) -> Any:
        return require("dask.array").from_zarr(self.array, chunks=_steps(self.array))


def _steps(array: Any) -> tuple[int, ...]:
    """A whole number of chunks that is worth reading or writing at once."""
    unit = array.shards or array.chunks
    sides = np.argsort(np.array(array.shape[-3:]), stable=True)[-2:] + max(array.ndim - 3, 0)
    return tuple(step * max(1, _CHUNK // step) if axis in sides else step for axis, step in enumerate(unit))


def _ome(group: Any) -> dict[str, Any]:
    return group.attrs.get("ome", dict(group.attrs))  # nested from version 0.5 on


def _picture(store: Path, arrays: list[Any], reading: Reading, names: Any, **facts: Any) -> Picture:
    array = arrays[0]
    reading.check_size(array.shape)
    pixels = StoredArray(array) if reading.scratch else array[...]
    facts["native"] = {"Zarr": Source(store, tuple(level.path for level in arrays))}
    facts["levels"] = tuple(level.shape for level in arrays[1:])
    axes = "".join(name.upper() if str(name).upper() in _AXES else "Q" for name in names or ())
    return Picture(pixels, axes, **facts) if "Y" in axes and "X" in axes else Picture.of(pixels, **facts)


def _multiscale(store: Path, group: Any, reading: Reading) -> Picture:
    description = _ome(group)["multiscales"][0]
    datasets = description["datasets"]
    axes = [axis if isinstance(axis, dict) else {"name": axis} for axis in description.get("axes", "tczyx")]
    scale: list[float] = next(
        (step["scale"] for step in datasets[0].get("coordinateTransformations", []) if "scale" in step), []
    )
    spacing = {
        axis["name"].upper(): step * _UNITS[axis["unit"]]
        for axis, step in zip(axes, scale, strict=False)
        if axis.get("unit") in _UNITS
    }
    labels = tuple(channel.get("label", "") for channel in _ome(group).get("omero", {}).get("channels", []))
    arrays = [group[dataset["path"]] for dataset in datasets]
    return _picture(store, arrays, reading, [axis["name"] for axis in axes], spacing=spacing, channel_names=labels)


def _pictures(store: Path, node: Any, reading: Reading, loose: bool) -> Iterator[Picture]:
    """The multiscale images, or with `loose` the bare arrays. Labels are not images."""
    if isinstance(node, zarr.Array):
        if loose and node.ndim >= 2 and node.dtype.kind in "iuf":
            names = getattr(node.metadata, "dimension_names", None) or node.attrs.get("_ARRAY_DIMENSIONS")
            yield _picture(store, [node], reading, names)
    elif "multiscales" in _ome(node):
        yield _multiscale(store, node, reading)
    else:
        for name, member in sorted(node.members()):
            if name != "labels":
                yield from _pictures(store, member, reading, loose)


def read(path: Path, reading: Reading) -> list[Picture]:
    store = path.resolve()
    root = zarr.open(store, mode="r")
    if pictures := list(_pictures(store, root, reading, loose=False)):
        return pictures
    pictures = list(_pictures(store, root, reading, loose=True))
    if len(pictures) > 1:  # some may be masks or coordinates
        names = [picture.native["Zarr"].arrays[0] for picture in pictures]
        raise PixtuneError(f"it holds the arrays {', '.join(names[:10])}; name one, as in {path / names[0]}")
    return pictures


def _fill(target: Any, pixels: Any) -> None:
    """Each write covers whole chunks, so that no two tasks share one."""
    unit = target.shards or target.chunks
    if is_dask(pixels):
        chunks = [-(-length // step) * step for length, step in zip(pixels.chunksize, unit, strict=True)]
        pixels.rechunk(chunks).store(target, lock=False)
        return
    steps = _steps(target)
    for corner in np.ndindex(*(-(-length // step) for length, step in zip(target.shape, steps, strict=True))):
        window = tuple(slice(at * step, (at + 1) * step) for at, step in zip(corner, steps, strict=True))
        target[window] = np.asarray(pixels[window])


def _write_like_source(path: Path, pictures: list[Picture]) -> None:
    """Copy the store but for the images, then write those with the chunks, codecs and attributes that they had."""
    store = pictures[0].native["Zarr"].store
    replaced = {store / name for picture in pictures for name in picture.native["Zarr"].arrays}

    def left_out(folder: str, names: list[str]) -> list[str]:
        return names if Path(folder) in replaced else [name for name in names if name == ".zmetadata"]

    shutil.copytree(store, path, ignore=left_out, copy_function=shutil.copyfile)
    for picture in pictures:
        pixels = picture.pixels
        for name in picture.native["Zarr"].arrays:
            old: Any = zarr.open_array(store / name, mode="r")
            new = zarr.create_array(
                path / name,
                shape=old.shape,
                dtype=pixels.dtype,
                chunks=old.chunks,
                shards=old.shards,
                fill_value=old.fill_value if old.dtype == pixels.dtype else None,
                compressors=old.compressors or None,
                attributes=dict(old.attrs),
                zarr_format=old.metadata.zarr_format,
                dimension_names=getattr(old.metadata, "dimension_names", None),
                chunk_key_encoding={"name": "v2", "separator": "/"}
                if getattr(old.metadata, "dimension_separator", "") == "/"
                else None,
            )
            _fill(new, pixels if pixels.shape == new.shape else shrunk(pixels, new.shape))
            pixels = new
    if (not replaced & {store} and zarr.open_group(path).metadata.consolidated_metadata) or (
        store / ".zmetadata"
    ).exists():
        zarr.consolidate_metadata(path)


def _write_array(path: Path, pixels: Any, axes: str) -> Any:
    chunks = [min(length, _CHUNK) if axis in "YXS" else 1 for axis, length in zip(axes, pixels.shape, strict=True)]
    names = list(axes.lower()) if set(axes) <= _AXES.keys() else None
    array = zarr.create_array(
        path, shape=pixels.shape, dtype=pixels.dtype.name, chunks=tuple(chunks), dimension_names=names
    )
    _fill(array, pixels)
    return array


def _write_ome(path: Path, picture: Picture) -> None:
    """OME-Zarr 0.5, with levels down to one chunk."""
    pixels, axes = picture.pixels, picture.named_axes.replace("S", "C")
    if len(set(axes) & _AXES.keys()) < len(axes):
        raise PixtuneError(f"OME-Zarr cannot hold the axes {picture.axes}; a name that ends in plain .zarr can")
    for place, axis in enumerate(sorted(axes, key=list(_AXES).index)):
        pixels = moveaxis(pixels, axes.index(axis), place)
        axes = axes[:place] + axis + axes[place:].replace(axis, "")
    datasets: list[Any] = []
    while True:
        array = _write_array(path / str(len(datasets)), pixels, axes)
        scale = [picture.spacing.get(axis, 1.0) * 2 ** (len(datasets) * (axis in "YX")) for axis in axes]
        datasets.append({"path": str(len(datasets)), "coordinateTransformations": [{"type": "scale", "scale": scale}]})
        if max(array.shape[-2:]) <= _CHUNK or min(array.shape[-2:]) < 4:
            break
        pixels = shrunk(array, (*array.shape[:-2], *(length // 2 for length in array.shape[-2:])))
    described = [
        {"name": axis.lower(), "type": _AXES[axis][0]} | ({"unit": _AXES[axis][1]} if axis in picture.spacing else {})
        for axis in axes
    ]
    ome: dict[str, Any] = {"version": "0.5", "multiscales": [{"axes": described, "datasets": datasets}]}
    if picture.channel_names:
        white = float(np.iinfo(array.dtype).max) if array.dtype.kind in "iu" else 1.0
        shown = {"color": "FFFFFF", "window": {"min": 0, "start": 0, "max": white, "end": white}}
        ome["omero"] = {"channels": [{"label": name, **shown} for name in picture.channel_names]}
    zarr.create_group(path, attributes={"ome": ome})


def _keeps_shape(picture: Picture) -> bool:
    source = picture.native.get("Zarr")
    return (
        source is not None and zarr.open_array(source.store / source.arrays[0], mode="r").shape == picture.pixels.shape
    )


def write(path: Path, pictures: list[Picture], writing: Writing) -> None:
    if all(_keeps_shape(picture) for picture in pictures):
        _write_like_source(path, pictures)
    else:
        if len(pictures) > 1:
            zarr.create_group(path)
        for number, picture in enumerate(pictures):
            place = path / str(number) if len(pictures) > 1 else path
            if writing.name.endswith(".ome.zarr") or picture.spacing or picture.channel_names:
                _write_ome(place, picture)
            else:
                _write_array(place, picture.pixels, picture.axes)
    zarr.open(path, mode="r+").attrs["pixtune"] = writing.note
