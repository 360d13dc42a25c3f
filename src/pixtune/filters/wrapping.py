"""Anyone's function or program as a filter."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, Self

import msgspec
import numpy as np

from pixtune.core.arrays import cast, float_type
from pixtune.core.context import Context, LinearUnits, Units
from pixtune.core.errors import PixtuneError
from pixtune.core.frame import Frame
from pixtune.core.ranges import Range
from pixtune.core.types import Array, Maps, Planes
from pixtune.core.user_code import as_picture, as_planes, calling, checked_result, label_of
from pixtune.filters.base import Filter
from pixtune.filters.guest import Guest
from pixtune.filters.program import Program

MAX_PARAMETERS = 4

Setting = Mapping[str, float]
Word = Annotated[str, msgspec.Meta(pattern=r"^\w{1,80}$")]
Constant = None | bool | int | float | str


class _Saved(msgspec.Struct, forbid_unknown_fields=True):
    label: Word
    ranges: dict[Word, Range]
    constants: dict[str, Constant] | None
    reach: Annotated[int, msgspec.Meta(ge=0, le=4096)] | None
    takes_maps: bool
    dtype: Literal["uint8", "uint16", "int16", "int32", "float32", "float64"] | None


@dataclass(frozen=True)
class Wrapped(Guest):
    """Your own function or program."""

    name = "wrapped"
    function: Callable[..., Any]
    ranges: Mapping[str, Range] = field(hash=False)
    constants: Mapping[str, Any] = field(default_factory=dict, hash=False)
    halo: int | None = None
    takes_maps: bool = False
    dtype: str | None = None

    def __post_init__(self) -> None:
        if not callable(self.function):
            raise PixtuneError(f"wrap takes a function or a command, not {self.function!r}")
        if not 1 <= len(self.ranges) <= MAX_PARAMETERS:
            raise PixtuneError(
                f"{self.label} needs 1 to {MAX_PARAMETERS} parameters with a range, not {len(self.ranges)}"
            )
        for name in self.ranges:
            if not re.fullmatch(r"\w+", name):
                raise PixtuneError(f"a parameter's name holds letters, digits and _, unlike {name!r}")
        if isinstance(self.function, Program):
            if self.constants or self.takes_maps:
                raise PixtuneError("a program takes only numbers with a range; write all else into its command")
            self.function.check_fields(self.ranges)
        _checked(self.settings())

    @property
    def label(self) -> str:
        return label_of(self.function)

    def settings(self) -> dict[str, Any]:
        plain = all(type(value) in Constant.__args__ for value in self.constants.values())
        constants = dict(self.constants) if plain else None
        saved = _Saved(self.label, dict(self.ranges), constants, self.halo, self.takes_maps, self.dtype)  # type: ignore[arg-type]
        return msgspec.to_builtins(saved, enc_hook=lambda number: number.item())

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any], supply: Callable[[str], Any] | None = None) -> Self:
        """`supply` gives the function, the command or the wrapped filter that the user passed for a label."""
        if supply is None:
            raise PixtuneError("a wrapped filter has no name of its own: make it with pixtune.wrap")
        saved = _checked(settings)
        given = supply(saved.label)
        if isinstance(given, Wrapped):
            if given.ranges.keys() != saved.ranges.keys():
                raise PixtuneError(f"the model tunes {list(saved.ranges)}, not {list(given.ranges)}")
            return cls(given.function, saved.ranges, given.constants, given.halo, given.takes_maps, given.dtype)
        if saved.constants is None:
            raise PixtuneError(
                f"{saved.label} had arguments that a file cannot hold: pass it through pixtune.wrap again"
            )
        return cls(given, saved.ranges, saved.constants, saved.reach, saved.takes_maps, saved.dtype)

    @property
    def parameters(self) -> Mapping[str, Range]:
        return self.ranges

    def reach(self, context: Context) -> int:
        return 8 if self.halo is None else self.halo  # without tiles, only training's crops use it

    def tile_size(self, context: Context) -> int | None:
        return None if self.halo is None else max(512, 8 * self.halo)

    def run(self, frame: Frame, maps: Maps) -> Planes:
        if self.takes_maps:
            kinds = {name: np.int32 if limits.integer else np.float32 for name, limits in self.ranges.items()}
            return self._call(frame, {name: maps[name].astype(kind) for name, kind in kinds.items()})
        if any(np.ptp(values) > 1e-5 * np.abs(values).max() for values in maps.values()):
            raise PixtuneError(f"{self.label} takes numbers, not maps")
        return self.at(frame, {name: float(values[0, 0]) for name, values in maps.items()})

    def at(self, frame: Frame, setting: Setting) -> Planes:
        """The result for one number a parameter."""
        inside = {name: min(max(setting[name], limits.low), limits.high) for name, limits in self.ranges.items()}
        return self._call(
            frame, {name: round(v) if self.ranges[name].integer else float(v) for name, v in inside.items()}
        )

    def _call(self, frame: Frame, values: Mapping[str, Any]) -> Planes:
        units, own = frame.context.units, np.dtype(frame.context.dtype).newbyteorder("=")
        image = as_picture(_unshifted(units, units.decode(frame.image, float_type(own))))
        with calling(f"{self.label} failed at {', '.join(_spelled(*item) for item in values.items())}"):
            result = checked_result(self._in_a_type_it_takes(image, own, {**self.constants, **values}), image.shape)
        return units.encode(_unshifted(units, as_planes(result)))

    def _in_a_type_it_takes(self, image: Array, own: np.dtype, arguments: dict[str, Any]) -> Any:
        if self.dtype or isinstance(self.function, Program):
            return self.function(cast(image, self.dtype or own), **arguments)
        try:
            return self.function(image, **arguments)
        except Exception as refusal:
            if own.kind == "f":
                raise
            try:  # much of OpenCV takes only integers
                return self.function(cast(image, own), **arguments)
            except Exception:
                raise refusal from None


def _unshifted(units: Units, values: Array) -> Array:
    """Units that stabilise photon noise shift values on decoding, which only suits a filter that works in them."""
    return values if isinstance(units, LinearUnits) else 2 * values - units.decode(units.encode(values), values.dtype)


def _checked(settings: Mapping[str, Any]) -> _Saved:
    try:
        return msgspec.convert(settings, _Saved)
    except msgspec.ValidationError as error:
        raise PixtuneError(f"wrapped filter: {error}") from None


def _spelled(name: str, value: Any) -> str:
    low, high = np.min(value), np.max(value)
    return f"{name}={low:.4g}" if low == high else f"{name}={low:.4g} to {high:.4g}"


def needs_numbers(filter: Filter) -> bool:
    """This filter cannot run with maps as it is."""
    return isinstance(filter, Wrapped) and not filter.takes_maps


def wrap(
    function: Callable[..., Any] | str,
    /,
    *,
    reach: int | None = None,
    takes_maps: bool = False,
    dtype: Any = None,
    **arguments: Any,
) -> Wrapped:
    """Make a filter of `function(image, **arguments)`, so that `train` can set its parameters for each pixel.

    The function gets a (height, width) or (height, width, 3) image in your own units, and returns one in the
    same units. It may be called from several threads at once, unless you pass `workers=1`.

    Parameters
    ----------
    function
        A function, a `Program`, or a command such as "convert {input} -blur 0x{sigma} {output}".
    reach
        How many pixels away it reads. If you give this, large images are cut into tiles.
    takes_maps
        It takes a (height, width) array for each parameter. Otherwise it gets numbers: it is called at a few
        settings, and each pixel is interpolated between the results.
    dtype
        The type of image that it needs. By default it gets floats or, if it raises on those, your image's type.
    **arguments
        A `Range` for each of the one to four parameters to learn. Other values are passed on as they are.
    """
    return Wrapped(
        Program(function) if isinstance(function, str) else function,
        {name: value for name, value in arguments.items() if isinstance(value, Range)},
        {name: value for name, value in arguments.items() if not isinstance(value, Range)},
        reach,
        takes_maps,
        None if dtype is None else np.dtype(dtype).name,
    )
