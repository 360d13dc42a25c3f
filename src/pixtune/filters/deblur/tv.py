"""Poisson deblurring with total variation (Dong, Frosio and Kautz, Eq. 7–8)."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from msgspec import Meta
from numpy.typing import ArrayLike

from pixtune.core.arrays import ChannelAxis
from pixtune.core.frame import Frame
from pixtune.core.ranges import Range
from pixtune.core.types import Array, Map, Maps, Planes
from pixtune.filters.deblur.backwards import weight_slope
from pixtune.filters.deblur.base import Deblurrer
from pixtune.filters.deblur.penalties import TotalVariation
from pixtune.filters.deblur.photometry import CLEAR
from pixtune.filters.deblur.solver import Deconvolution
from pixtune.filters.fixed import FixedParameters
from pixtune.optics.context import blur_context

_AGAINST_SPECKS = 1.2  # a lone pixel costs 3.4 times the weight, so this is 4σ of the data's pull on it


@dataclass(frozen=True)
class TvDeblur(Deblurrer):
    """The weight is in units of one over the noise at the image's mean brightness."""

    name = "tv-deblur"
    steps: Annotated[int, Meta(ge=1, le=10_000)] = 30

    @property
    def parameters(self) -> Mapping[str, Range]:
        return {"weight": Range(0.002, 5, log=True)}

    @property
    def start(self) -> Mapping[str, float]:
        return {"weight": 0.08}

    @property
    def features(self) -> tuple[str, ...]:
        return (
            "detail:1:window=3",
            "detail:0.8:window=11",
            "detail:1.5:window=25",
            "detail:2:window=3",
            "coherence:1.2:window=7",
            "local-noise",
        )

    def solve(self, channels: Sequence[Deconvolution], frame: Frame, maps: Maps) -> None:
        for channel, weight in zip(channels, _weights(frame, maps), strict=True):
            channel.minimise(TotalVariation(channel.grid, weight), self._steps(frame))

    def slopes(self, frame: Frame, maps: Maps, gradient: Planes) -> Maps:
        slope = np.zeros(frame.shape, np.float32)
        for channel, weight, plane in zip(self.channels(frame), _weights(frame, maps), gradient, strict=True):
            slope += weight_slope(channel, weight, self._steps(frame), plane) * (weight == maps["weight"])
        return {"weight": slope}

    def _steps(self, frame: Frame) -> int:
        return round(self.steps * blur_context(frame.context).effort)


def _weights(frame: Frame, maps: Maps) -> Iterator[Map]:
    """Each channel's weights. Beside a bright point they are high enough that noise in its wings makes no specks."""
    assert frame.prepared is not None
    context = blur_context(frame.context)
    for channel, (data, clear) in enumerate(zip(frame.image, frame.prepared[CLEAR], strict=True)):
        least = _AGAINST_SPECKS * (1 - clear) / np.sqrt(context.psf.area * context.variance(channel, data))
        yield np.maximum(maps["weight"], least)


def tv_deblur(
    image: ArrayLike,
    psf: Any,
    *,
    weight: ArrayLike = 0.08,
    steps: int = 30,
    plain: bool = False,
    gain: float | None = None,
    offset: float | None = None,
    sigma: float | None = None,
    channel_axis: ChannelAxis = "auto",
    dtype: Any = None,
    workers: int | None = None,
) -> Array:
    """Total-variation deblurring with a weight of your choice, a number or a (height, width) map.

    For photon counts y it minimises Σ (Hu − y·log Hu) + Σ p·|∇u|. The scene u goes on past the frame. The time
    is linear in the pixels and the steps. `psf`, `gain`, `offset` and `sigma` are as in `pixtune.deblur`.

    Parameters
    ----------
    weight
        p times the noise at the image's mean brightness: p·√mean for counts. Higher is smoother.
        Try 0.3 at 30 photons, 0.08 at 1,000 and 0.02 at 60,000.
    steps
        The solver's steps, raised up to threefold for clean data and wide PSFs. A few hundred reach the minimum;
        the default stops sooner, which scores no worse.
    plain
        Leave out the floor that prevents dark rings, and do not put back the counts that TV takes.
    """
    filter = TvDeblur.from_settings({"steps": steps, "plain": plain})
    return FixedParameters(filter, {"weight": weight}, {"weight": Range(0, 1e3)}).apply(
        image, psf=psf, gain=gain, offset=offset, sigma=sigma, channel_axis=channel_axis, dtype=dtype, workers=workers
    )
