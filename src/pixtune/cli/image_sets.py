"""The folders that `train` and `evaluate` read, as the arguments of the functions behind them."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from pixtune.core.errors import PixtuneError
from pixtune.io import Picture, find_images, read
from pixtune.training.pairs import channels_last

_NAMED = 5


class _OnDemand(Sequence[Picture]):
    """Each picture is read when it is needed, so that a large folder is never in memory at once."""

    def __init__(self, sources: Sequence[Any], load: Callable[[Any], Picture]) -> None:
        self._sources, self._load = sources, load

    def __len__(self) -> int:
        return len(self._sources)

    def __getitem__(self, number: Any) -> Any:
        return self._load(self._sources[number])


def _some(paths: Sequence[Path]) -> str:
    more = f" and {len(paths) - _NAMED} more" if len(paths) > _NAMED else ""
    return ", ".join(map(str, paths[:_NAMED])) + more


def _by_stem(folder: Path) -> dict[str, Path]:
    found: dict[str, Path] = {}
    for path in find_images(folder):
        stem = (path.relative_to(folder).parent / path.stem).as_posix()
        if found.setdefault(stem, path) != path:
            raise PixtuneError(
                f"{found[stem]} and {path} differ only in their endings, by which pairs are not told apart"
            )
    return found


def _paired(inputs: Path, targets: Path) -> tuple[list[Path], list[Path]]:
    """Partners have the same name, whatever their endings. Two files are a pair as they are."""
    if inputs.is_file() and targets.is_file():
        return [inputs], [targets]
    first, second = _by_stem(inputs), _by_stem(targets)
    if alone := [(first | second)[stem] for stem in sorted(first.keys() ^ second.keys())]:
        raise PixtuneError(f"each input needs a target of the same name, but there is no partner for {_some(alone)}")
    return list(first.values()), [second[stem] for stem in first]


def _burst(paths: list[Path], max_pixels: float | None) -> Picture:
    pictures = [read(path, max_pixels).upright() for path in paths]
    frames = [channels_last(picture.pixels, picture.layout) for picture in pictures]
    first, layout = frames[0]
    for path, (frame, _) in zip(paths, frames, strict=True):
        if (frame.shape, frame.dtype) != (first.shape, first.dtype):
            raise PixtuneError(f"{path} and {paths[0]} are frames of one burst, but differ in size or type")
    channels = "" if layout.channel_axis is None else "S"
    stack = np.stack([frame for frame, _ in frames])
    return Picture(stack, "T" * (stack.ndim - 2 - len(channels)) + "YX" + channels, layout.roles)


def _bursts(folder: Path, max_pixels: float | None) -> dict[str, Any]:
    """If the files are stacks, each is a burst. Otherwise each folder of them is."""
    paths = find_images(folder)
    first = read(paths[0], max_pixels)
    if first.layout.to_planar(first.pixels).ndim > 3:
        return _images(paths, max_pixels)
    groups = defaultdict(list)
    for path in paths:
        groups[str(path.parent)].append(path)
    return {"inputs": _OnDemand(list(groups.values()), lambda group: _burst(group, max_pixels)), "names": list(groups)}


def _images(paths: list[Path], max_pixels: float | None) -> dict[str, Any]:
    return {"inputs": _OnDemand(paths, lambda path: read(path, max_pixels)), "names": [str(path) for path in paths]}


def image_arguments(
    clean: Path | None,
    degrade: str | None,
    inputs: Path | None,
    targets: Path | None,
    max_pixels: float | None,
    bursts: bool = False,
) -> dict[str, Any]:
    """`inputs`, `targets`, `degrade` and `names`."""
    none = {"targets": None, "degrade": degrade}
    if clean and degrade and not (inputs or targets):
        return none | _images(find_images(clean), max_pixels)
    if clean or degrade or not inputs:
        raise PixtuneError("give either --clean with --degrade, or --inputs")
    if not targets:
        return none | (_bursts(inputs, max_pixels) if bursts else _images(find_images(inputs), max_pixels))
    sources, truths = _paired(inputs, targets)
    return none | _images(sources, max_pixels) | {"targets": _images(truths, max_pixels)["inputs"]}
