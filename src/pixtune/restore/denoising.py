"""`denoise`."""

from dataclasses import dataclass, replace
from typing import Any

from numpy.typing import ArrayLike

from pixtune.core.arrays import ChannelAxis
from pixtune.core.context import Context, Known
from pixtune.core.errors import PixtuneError
from pixtune.core.types import Array, Maps, Planes
from pixtune.noise.description import is_grey
from pixtune.noise.pyramid import NoiseContext, is_correlated, pyramid_reach
from pixtune.noise.strength import noise_context
from pixtune.restore.shipped import GreyOrColour, checked_method
from pixtune.tiling.restorer import Restorer

METHODS = ("auto", "fast", "nlm", "epll")
MAX_STRENGTH = 10

_MOST_UNEVEN_FOR_AUTO = 3.5  # where the two break even on simulated cameras and microscopes
_VISIBLE_REACH = 96  # the stages' reaches add up to more, but from further comes under 1e-5 of the noise


def _as_restored(context: Context) -> Context:
    """Grey that was saved as colour is restored as grey."""
    if isinstance(context, NoiseContext) and context.grey:
        return replace(context, shape=(1, *context.shape[1:]))
    return context


@dataclass(frozen=True)
class _Denoising(Restorer):
    method: str
    strength: float

    def _models(self, context: Context) -> GreyOrColour:
        """The search for like patches in "auto" takes strongly correlated noise for structure, and does worse."""
        uneven = is_correlated(context) and context.noise.unevenness > _MOST_UNEVEN_FOR_AUTO
        return GreyOrColour(f"denoise-{'fast' if uneven and self.method == 'auto' else self.method}")

    def measure(self, sample: Array, known: Known) -> Context:
        grey = sample.shape[1] > 1 and is_grey(sample)
        return replace(noise_context(sample[:, :1] if grey else sample, known, self.strength), grey=grey)

    def reach(self, context: Context) -> int | None:
        reach = self._models(context).reach(_as_restored(context))
        return reach and min(reach, pyramid_reach(_VISIBLE_REACH, context) or reach)

    def align(self, context: Context) -> int:
        return self._models(context).align(_as_restored(context))

    def restore(self, planes: Planes, context: Context, workers: int | None) -> tuple[Planes, Maps]:
        restored = _as_restored(context)
        if restored is context:
            return self._models(context).restore(planes, context, workers)
        # Only a sample was found grey, so any colour elsewhere, such as a label's, is kept.
        grey = planes[:1] + (planes - planes[:1]).mean(axis=0)
        result, maps = self._models(context).restore(grey, restored, workers)
        return planes - grey + result, maps


def denoiser(method: str, strength: float = 1.0) -> Restorer:
    """The shipped models of a method, acting as if the noise were `strength` times its size."""
    if not 0 <= strength <= MAX_STRENGTH:
        raise PixtuneError(f"strength must lie between 0 and {MAX_STRENGTH}, not {strength}")
    return _Denoising(checked_method(method, METHODS), strength)


def denoise(
    image: ArrayLike,
    *,
    sigma: float | None = None,
    method: str = "auto",
    strength: float = 1.0,
    channel_axis: ChannelAxis = "auto",
    dtype: Any = None,
    data_range: float | None = None,
    workers: int | None = None,
) -> Array:
    """Remove noise from an image or a stack. The result is in the image's own units.

    Parameters
    ----------
    image
        (height, width) or (height, width, 3 or 4). Further leading axes are planes of a stack.
    sigma
        None measures the noise. A number means white Gaussian noise of that size, in the image's units.
    method
        "auto" is the best, "fast" the quickest; "nlm" and "epll" are the two papers' filters.
    strength
        Acts as if the noise were this many times its size: 0.5 keeps some grain, 2 smooths more.
    channel_axis
        The axis that holds colours. "auto" takes a last axis of 3 or 4; None means there is none.
    dtype
        The result's type, float32 by default (float64 for float64). Integers are rounded and saturated.
    data_range
        The value of white, if you know it.
    workers
        The number of threads, by default one a core. It does not change the result.
    """
    return denoiser(method, strength).apply(
        image, sigma=sigma, data_range=data_range, channel_axis=channel_axis, dtype=dtype, workers=workers
    )
