"""Every feature that `train` and a model file can name."""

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
        "disagreement": "candidates:Disagreement",
        "candidate-change": "candidates:CandidateChange",
        "candidate-variance": "candidates:CandidateVariance",
        "mosaic": "mosaic:MosaicStatistic",
        "roughness": "mosaic:Roughness",
        "colour-roughness": "mosaic:ColourRoughness",
        "correlation": "mosaic:Correlation",
        "saturation": "mosaic:Saturation",
        "mean": "blur:Mean",
        "deviation": "blur:Deviation",
        "mean-over-deviation": "blur:MeanOverDeviation",
        "local-noise": "blur:LocalNoise",
        "psf-area": "blur:PsfArea",
        "psf-detail": "blur:PsfDetail",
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
    "paper-demosaicing": tuple(
        f"mosaic:{statistic}:colour={colour}"
        for statistic in ("variance", "entropy", "gradient-entropy")
        for colour in "RGB"
    ),
    "paper-deblurring": tuple(
        f"{name}:{window}" for window in (5, 9) for name in ("mean", "deviation", "mean-over-deviation")
    ),
}
"""Names that stand for several features."""
