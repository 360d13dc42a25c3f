"""Every feature that `train` and a model file can name."""

from pixtune.core.names import TASKS
from pixtune.core.parts import Table
from pixtune.features.base import Feature

FEATURES: Table[Feature] = Table(
    "pixtune.features",
    "feature",
    {
        "variance": "statistics:Variance",
        "entropy": "statistics:Entropy",
        "gradient-entropy": "statistics:GradientEntropy",
        "detail": "structure:Detail",
        "coherence": "structure:Coherence",
        "colour-detail": "structure:ColourDetail",
        "change": "structure:Change",
        "noise-level": "structure:NoiseLevel",
        **{name: place for task in TASKS for name, place in task.FEATURES.items()},
    },
)

FEATURE_SETS = {
    "paper-denoising": tuple(
        f"{name}:smoothing=nlm"
        for name in (
            "variance:3",
            "variance:5",
            "entropy:3",
            "entropy:7",
            "gradient-entropy:3",
            "gradient-entropy:7",
        )
    ),
    **{name: listed for task in TASKS for name, listed in task.FEATURE_SETS.items()},
}
"""Names that stand for several features."""
