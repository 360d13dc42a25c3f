"""From the arguments of `train` and `evaluate` to inputs, each with its target and what is known of it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pixtune.core.arrays import ChannelAxis, Layout, as_floats, as_image
from pixtune.core.context import Known
from pixtune.core.errors import PixtuneError
from pixtune.core.types import Array
from pixtune.io.picture import Picture
from pixtune.training.degrade import degrade as degraded

Image = ArrayLike | Picture
Images = Sequence[Image] | Array

_UNITS_DIFFER = 100


@dataclass(frozen=True, eq=False)
class Pair:
    name: str
    image: Array
    target: Array | None
    known: Known
    layout: Layout

    dtype: Any
    """The type of the user's own image, which a degradation has turned into floats."""

    frames: int = 0
    """If the target is noisy: how many frames the input and the target are made of. Else 0."""

    def planar(self, output_channels: int) -> tuple[Array, Array]:
        """The input and the target, or the input twice, as (planes..., channels, height, width)."""
        target = self.image if self.target is None else self.target
        layout, shape = self.layout.resized(self.image.shape, output_channels)
        if target.shape != shape:
            raise PixtuneError(
                f"{self.name} has the shape {self.image.shape}, so its target needs {shape}, not {target.shape}"
            )
        return self.layout.to_planar(self.image), layout.to_planar(target)


def listed(images: Images, axes: int = 2) -> Sequence[Image]:
    """An array that is plainly one item, of this many axes without colour, is not taken for a list of its rows."""
    if isinstance(images, Picture) or (
        isinstance(images, np.ndarray) and images.ndim <= axes + (images.shape[-1:] <= (4,))
    ):
        return [images]
    return images if hasattr(images, "__len__") else list(images)  # type: ignore[return-value]


def _each(count: int, name: str, value: Any) -> Sequence[Any]:
    """One value for all images, or a list with one for each. A list of rows of numbers is one PSF."""
    if not isinstance(value, list | tuple) or (value and isinstance(value[0], list | tuple) and np.ndim(value[0]) == 1):
        return [value] * count
    if len(value) != count:
        raise PixtuneError(f"there are {count} inputs but {len(value)} values of {name}")
    return value


def _from_burst(name: str, burst: Array, known: Known, axis: ChannelAxis, rng: np.random.Generator) -> Pair:
    """One frame is the input, and the mean of the others its target."""
    if isinstance(axis, Layout) and axis.channel_axis is not None:
        axis = Layout(axis.channel_axis - 1, axis.roles)
    if burst.ndim < 3 + (Layout.of(burst.shape, axis).channel_axis is not None) or len(burst) < 2:
        raise PixtuneError(f"{name}: a burst is two or more frames along its first axis, not the shape {burst.shape}")
    first, *others = rng.permutation(len(burst))
    mean = sum(as_floats(burst[number]) / len(others) for number in others)
    return Pair(name, burst[first], as_image(mean), known, Layout.of(burst.shape[1:], axis), burst.dtype, len(burst))


@dataclass(frozen=True, eq=False)
class Pairs:
    """See `train` for the fields. Images are read and degraded one at a time."""

    inputs: Sequence[Image]
    targets: Sequence[Image] | None
    degrade: str | Sequence[str] | None
    channel_axis: ChannelAxis
    names: Sequence[str] | None
    known: Mapping[str, Any]
    noisy_targets: bool = False
    bursts: bool = False

    def __post_init__(self) -> None:
        if not len(self.inputs):
            raise PixtuneError("there are no input images")
        if (self.targets is not None) + (self.degrade is not None) + self.bursts > 1:
            raise PixtuneError("give only one of targets, degrade and bursts")
        if self.noisy_targets and self.targets is None:
            raise PixtuneError("noisy_targets needs targets: a second frame of each scene")
        if self.targets is not None and len(self.targets) != len(self.inputs):
            raise PixtuneError(f"there are {len(self.inputs)} inputs but {len(self.targets)} targets")

    def __len__(self) -> int:
        return len(self.inputs)

    @property
    def are_clean(self) -> bool:
        """Whether the truth is at hand."""
        return self.degrade is not None or (self.targets is not None and not self.noisy_targets)

    def draw(self, rng: np.random.Generator) -> Iterator[Pair]:
        facts = {name: _each(len(self), name, value) for name, value in self.known.items()}
        for number, chain in enumerate(_each(len(self), "degrade", self.degrade)):
            name = self.names[number] if self.names else f"input {number}"
            given = {key: values[number] for key, values in facts.items() if values[number] is not None}
            (image, axis), known = _unpacked(self.inputs[number], self.channel_axis), Known(**given)
            if self.bursts:
                yield _from_burst(name, image, known, axis, rng)
            elif chain is not None:
                clean, axis = _as_degradations_expect(image, Layout.of(image.shape, axis))
                made, target, told = degraded(clean, chain, rng, known.data_range)
                yield Pair(name, made, target, replace(told, **given), Layout.of(made.shape, axis), image.dtype)
            else:
                truth = None if self.targets is None else _unpacked(self.targets[number], axis)[0]
                _check_units(name, image, truth)
                yield Pair(name, image, truth, known, Layout.of(image.shape, axis), image.dtype, 2 * self.noisy_targets)


def channels_last(image: Array, layout: Layout) -> tuple[Array, Layout]:
    """A view without alpha, and with no axis for a single channel."""
    planar, roles = layout.to_planar(image), layout.roles.rstrip("A")
    if len(roles) == 1:
        return planar[..., 0, :, :], Layout(None, "L")
    return np.moveaxis(planar[..., : len(roles), :, :], -3, -1), Layout(image.ndim - 1, roles)


def _unpacked(item: Image, axis: ChannelAxis) -> tuple[Array, ChannelAxis]:
    """Pictures are brought to one arrangement, since two files of a pair may be stored differently."""
    if not isinstance(item, Picture):
        return as_image(item), axis
    upright = item.upright()
    return channels_last(as_image(upright.pixels), upright.layout)


def _as_degradations_expect(image: Array, layout: Layout) -> tuple[Array, ChannelAxis]:
    """Colour comes last, and any other channels are planes."""
    image, layout = channels_last(image, layout)
    if layout.roles.startswith("RGB"):
        return image[..., :3], "auto"
    return image if layout.channel_axis is None else np.moveaxis(image, -1, -3), None


def _check_units(name: str, image: Array, target: Array | None) -> None:
    """An 8-bit input with a 16-bit target would train without complaint, to no purpose."""
    if target is None or image.dtype == target.dtype:
        return
    # Blur alone can lower the peak that much, and noise alone can raise the mean of a dark field.
    sizes = (np.nan_to_num(np.abs(as_floats(array))) for array in (image, target))
    first, second = (np.array([values.max(), values.mean()], float) for values in sizes)
    if np.all(first * second) and (np.all(first > _UNITS_DIFFER * second) or np.all(second > _UNITS_DIFFER * first)):
        raise PixtuneError(f"{name} ({image.dtype}) and its target ({target.dtype}) are not in the same units")
