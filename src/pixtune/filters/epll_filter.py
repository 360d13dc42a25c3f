"""EPLL by half-quadratic splitting (Zoran and Weiss), with the adaptive weights of Qin and Sheng."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import numpy as np
from msgspec import Meta
from numpy.typing import ArrayLike

from pixtune.core.arrays import ChannelAxis
from pixtune.core.boxes import gaussian_blur
from pixtune.core.context import Context
from pixtune.core.frame import Frame
from pixtune.core.ranges import Range
from pixtune.core.types import Array, Map, Maps, Planes
from pixtune.filters.denoiser import Denoiser
from pixtune.filters.epll_solver import SWEEPS, follow_gradients
from pixtune.filters.fixed import FixedParameters
from pixtune.filters.prior_filter import PriorFilter
from pixtune.priors.scales import LOW_BAND_REACH, coarse_estimate, low_band_error
from pixtune.priors.scoring import Search
from pixtune.priors.wiener import wiener_pass

Parameter = Literal["fidelity", "gradient", "gain", "coarse", "grain"]

_PARAMETERS: dict[str, tuple[Range, float]] = {
    "fidelity": (Range(0.2, 3, log=True), 1.0),  # λ·σ²
    "gradient": (Range(0.003, 3, log=True), 0.02),  # α·σ²
    "gain": (Range(0.3, 4, log=True), 0.9),  # on the noise variance that the Wiener filter assumes
    "coarse": (Range(0, 1.6), 0.7),  # how far the low frequencies follow the half-size estimate
    "grain": (Range(0.003, 3, log=True), 0.03),  # a factor on λ in the last pass, which leaves some of the input in
}


@dataclass(frozen=True)
class Epll(PriorFilter, Denoiser):
    """EPLL: moves each patch towards what a mixture of Gaussians, fitted to clean images, expects.

    For each β: filter the patches under the prior, average them into z, then u = (λy + βz) / (λ + β).
    """

    name = "epll"
    betas: Annotated[tuple[Annotated[float, Meta(ge=0.1, le=1e4)], ...], Meta(min_length=1, max_length=16)] = (
        1,
        4,
        8,
        16,
        32,
    )
    """In units of 1/σ²."""

    step: Annotated[float, Meta(ge=1, le=8)] = 3
    """There is one patch for every step² pixels."""

    breadth: Annotated[int, Meta(ge=1)] = 24
    """How many of the prior's components are tried for a patch."""

    tolerance: Annotated[float, Meta(ge=0, le=100)] = 0.3
    """The log-likelihood that a patch may lose when a component's weakest directions are lumped together."""

    scales: Annotated[int, Meta(ge=1, le=4)] = 2
    taper: Annotated[float, Meta(ge=0, le=4)] = 0.7
    learn: tuple[Parameter, ...] = ("fidelity", "gradient", "gain", "coarse")
    """The parameters that are maps. The gradient term is left out unless listed; the others are then 1."""

    @property
    def parameters(self) -> Mapping[str, Range]:
        return {name: _PARAMETERS[name][0] for name in self.learn}

    @property
    def start(self) -> Mapping[str, float]:
        return {name: _PARAMETERS[name][1] for name in self.learn}

    @property
    def align(self) -> int:
        return 1 << self.scales - 1

    def reach(self, context: Context) -> int:
        """In theory each pass adds a patch's side, but what comes from further than this is invisible."""
        side = self.prior_for(context.shape[0]).side
        return max(side * min(len(self.betas), 3), (side + 1) * self.align)

    def tile_size(self, context: Context) -> int:
        return 384

    def weights(self, frame: Frame, maps: Maps, estimate: Planes) -> tuple[Map | float, Map | None]:
        """λ and α for the pass that starts from `estimate`."""
        return maps.get("fidelity", 1.0), maps.get("gradient")

    def run(self, frame: Frame, maps: Maps) -> Planes:
        noisy, prior, search = frame.image, self.prior_for(len(frame.image)), Search(self.breadth, self.tolerance)
        margin = prior.side * (len(self.betas) - 1)
        coarse = coarse_estimate(frame, prior, self.scales - 1, self.step, search, margin) if self.scales > 1 else None
        estimate = noisy
        for number, beta in enumerate(self.betas):
            fidelity, gradient = self.weights(frame, maps, estimate)
            last = number == len(self.betas) - 1
            if last:
                fidelity = fidelity * maps.get("grain", 1.0)
            estimate = wiener_pass(
                frame,
                estimate,
                prior,
                noise=1 / beta,
                gain=maps.get("gain"),
                step=self.step,
                seed=number,
                search=search,
                taper=self.taper,
                within=frame.near_core(SWEEPS + LOW_BAND_REACH) if last else None,
            )
            if coarse is not None:
                estimate += maps.get("coarse", 1.0) * low_band_error(estimate, coarse)
            estimate += fidelity / (fidelity + beta) * (noisy - estimate)
            if gradient is not None:
                weight = np.full(frame.shape, fidelity + beta, np.float32)
                estimate = follow_gradients(estimate, weight, smoothed_input(frame), gradient)
        return estimate


def smoothed_input(frame: Frame) -> Planes:
    """G∗y, whose gradients the result is asked to follow. The paper gives no G; ours has σ = 1."""
    return frame.shared("smoothed input", lambda: gaussian_blur(frame.image, 1.0))


def epll(
    image: ArrayLike,
    *,
    sigma: float | None = None,
    fidelity: ArrayLike = 1.0,
    gradient: ArrayLike = 0.0,
    prior: Any = None,
    channel_axis: ChannelAxis = "auto",
    dtype: Any = None,
    workers: int | None = None,
) -> Array:
    """EPLL with weights of your choice, each a number or a (height, width) map. Borders are mirrored.

    Parameters
    ----------
    sigma
        The standard deviation of white noise, in the image's units. None measures it.
    fidelity
        λ·σ²: higher values stay closer to the input.
    gradient
        α·σ², up to 3: higher values follow the gradients of the slightly blurred input.
    prior
        A `Prior` from `train_prior`, or its path. By default, the one that comes with pixtune.
    """
    values = {"fidelity": fidelity, "gradient": gradient}
    limits = {"fidelity": Range(0, 1e6), "gradient": Range(0, 3)}
    fixed = FixedParameters(Epll(prior, learn=("fidelity", "gradient")), values, limits)
    return fixed.apply(image, sigma=sigma, channel_axis=channel_axis, dtype=dtype, workers=workers)
