"""What every denoising filter has in common: it works in units of the noise."""

from dataclasses import dataclass

from pixtune.core.context import Context, Known
from pixtune.core.types import Array
from pixtune.filters.base import Filter
from pixtune.noise.strength import noise_context


@dataclass(frozen=True)
class Denoiser(Filter):
    """A filter that sees white noise of standard deviation 1."""

    @property
    def features(self) -> tuple[str, ...]:
        return (
            "variance:3",
            "variance:7",
            "variance:15",
            "detail:1",
            "detail:2",
            "coherence:1",
            "noise-level",
        )

    def measure(self, sample: Array, known: Known) -> Context:
        return noise_context(sample, known)
