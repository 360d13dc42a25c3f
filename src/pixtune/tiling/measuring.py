"""What is decided once for a whole image, from a bounded sample of it."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pixtune.core.arrays import float_type
from pixtune.core.context import Context, Known, Units
from pixtune.core.gaps import is_no_data, no_data_value
from pixtune.core.types import Array, Planes
from pixtune.tiling.sampling import sample_planes
from pixtune.tiling.threads import serial_blas

_SAFE_EXPONENT = 30


@dataclass(frozen=True)
class _Rescaled:
    """Units that were measured on the values divided by 2**exponent."""

    units: Units
    exponent: int

    def encode(self, values: Array) -> Planes:
        return self.units.encode(np.ldexp(values, -self.exponent))

    def decode(self, planes: Planes, dtype: Any = np.float32) -> Array:
        return np.ldexp(self.units.decode(planes, np.float64), self.exponent).astype(dtype, copy=False)


def _extreme_exponent(sample: Array) -> int:
    """The binary exponent of typical values, if their powers would leave the range of floats, as fluxes in cgs do."""
    sizes = np.abs(sample.ravel()[:: sample.size // 4096 + 1])
    sizes = sizes[sizes > 0]
    exponent = int(np.frexp(np.quantile(sizes, 0.9, method="nearest"))[1]) if sizes.size else 0
    return exponent if abs(exponent) > _SAFE_EXPONENT else 0


def context_of(measurer: Any, planar: Array, known: Known, channels: slice = slice(None)) -> Context:
    """Have a restorer or a filter measure (planes..., channels, height, width)."""
    if known.data_range is None and planar.dtype == np.uint8:
        known = replace(known, data_range=255.0)
    sample = sample_planes(planar, channels)
    no_data = None if planar.dtype == np.uint8 else no_data_value(sample)
    if no_data is not None:
        sample[is_no_data(sample, no_data)] = np.nan
    if exponent := _extreme_exponent(sample):
        sample = np.ldexp(sample, -exponent)
        given = {name: getattr(known, name) for name in ("sigma", "data_range", "gain", "offset")}
        known = replace(known, **{name: value and np.ldexp(value, -exponent) for name, value in given.items()})
    with serial_blas():
        context = measurer.measure(sample, known)
    units = _Rescaled(context.units, exponent) if exponent else context.units
    shape = sample.shape[1], *planar.shape[-2:]
    return replace(context, units=units, no_data=no_data, shape=shape, dtype=planar.dtype)


def default_type(planar: Array) -> np.dtype[Any]:
    """float32, unless that would drop digits: of float64, or of integers past 2²⁴."""
    wide = planar.dtype.kind != "f" and planar.dtype.itemsize > 2 and (np.abs(sample_planes(planar)) > 1 << 24).any()
    return np.dtype(np.float64 if wide else float_type(planar.dtype))
