"""The filter that `train("demosaic", ...)` tunes."""

from dataclasses import dataclass

from pixtune.filters.base import Filter
from pixtune.filters.blending import Blend
from pixtune.filters.demosaic.ari import Ari
from pixtune.filters.demosaic.base import COLOUR_FEATURES
from pixtune.filters.demosaic.conditional import ConditionalMean
from pixtune.filters.demosaic.cs import Cs
from pixtune.filters.demosaic.ecc import Ecc


@dataclass(frozen=True)
class Demosaic(Blend):
    """The three methods that Dong, Frosio and Kautz blend and the colour prior's, with weights for each colour."""

    name = "demosaic"
    members: tuple[Filter, ...] = (ConditionalMean(), Ari(), Ecc(), Cs())
    per_channel: bool = True

    @property
    def features(self) -> tuple[str, ...]:
        layers = range(sum(not member.parameters for member in self.members))
        return (
            *COLOUR_FEATURES,
            *(f"colour-roughness:first={layer}" for layer in layers),
            *(f"disagreement:second={layer}" for layer in layers[1:]),
        )
