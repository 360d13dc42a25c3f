"""Poisson deblurring with total variation (Dong, Frosio and Kautz, Eq. 7–8)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

from msgspec import Meta
from numpy.typing import ArrayLike

from pixtune.core.arrays import ChannelAxis
from pixtune.core.frame import Frame
from pixtune.core.ranges import Range
from pixtune.core.types import Array, Maps
from pixtune.filters.deblur.base import Deblurrer
from pixtune.filters.deblur.solver import Deconvolution
from pixtune.filters.fixed import FixedParameters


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
        return ("detail:1", "detail:2:window=13", "coherence:1", "variance:5", "local-noise")

    def solve(self, channels: Sequence[Deconvolution], frame: Frame, maps: Maps) -> None:
        for channel in channels:
            channel.flatten(maps["weight"], self.steps)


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
        The solver's steps. A few hundred reach the minimum; the default stops sooner, which is no worse.
    plain
        Leave out the floor that prevents dark rings, and do not put back the counts that TV takes.
    """
    filter = TvDeblur.from_settings({"steps": steps, "plain": plain})
    return FixedParameters(filter, {"weight": weight}, {"weight": Range(0, 1e3)}).apply(
        image, psf=psf, gain=gain, offset=offset, sigma=sigma, channel_axis=channel_axis, dtype=dtype, workers=workers
    )
