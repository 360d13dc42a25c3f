"""Names as "module:attribute", within pixtune.filters, pixtune.features and pixtune.training."""

FILTERS: dict[str, str] = {
    "bilateral": "bilateral_filter:Bilateral",
    "blend": "blending:Blend",
    "earlier": "guest:Earlier",
    "wrapped": "wrapping:Wrapped",
    "interpolated": "interpolation:Interpolated",
}
FEATURES: dict[str, str] = {
    "disagreement": "candidates:Disagreement",
    "candidate-change": "candidates:CandidateChange",
    "candidate-variance": "candidates:CandidateVariance",
}
FEATURE_SETS: dict[str, tuple[str, ...]] = {}
STEPS: dict[str, str] = {}
