"""Names as "module:attribute", within pixtune.filters, pixtune.features and pixtune.training."""

FILTERS: dict[str, str] = {"blend": "blending:Blend", "earlier": "guest:Earlier"}
FEATURES: dict[str, str] = {"disagreement": "candidates:Disagreement"}
FEATURE_SETS: dict[str, tuple[str, ...]] = {}
STEPS: dict[str, str] = {}
