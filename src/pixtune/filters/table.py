"""Every filter that `train` and a model file can name."""

from pixtune.core.parts import Table
from pixtune.filters.base import Filter

FILTERS: Table[Filter] = Table(
    "pixtune.filters",
    "filter",
    {
        "nlm": "nlm_filter:Nlm",
        "epll": "epll_filter:Epll",
        "epll-rule": "epll_rule:EpllRule",
        "groups": "group_filter:Groups",
        "touch-up": "touch_up_filter:TouchUp",
        "bilateral": "bilateral_filter:Bilateral",
        "blend": "blending:Blend",
        "earlier": "guest:Earlier",
        "wrapped": "wrapping:Wrapped",
        "interpolated": "interpolation:Interpolated",
        "demosaic": "demosaic.blend:Demosaic",
        "ari": "demosaic.ari:Ari",
        "ecc": "demosaic.ecc:Ecc",
        "cs": "demosaic.cs:Cs",
        "directional": "demosaic.directional:Directional",
        "conditional-mean": "demosaic.conditional:ConditionalMean",
        "polish": "demosaic.polish:Polish",
        "tv-deblur": "deblur.tv:TvDeblur",
        "epll-deblur": "deblur.epll:EpllDeblur",
        "deblur-touch-up": "deblur.touch_up:DeblurTouchUp",
        "deblur-keep-counts": "deblur.touch_up:KeepCounts",
    },
)
