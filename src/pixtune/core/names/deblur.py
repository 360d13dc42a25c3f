"""Names as "module:attribute", within pixtune.filters, pixtune.features and pixtune.training."""

FILTERS: dict[str, str] = {}
FEATURES: dict[str, str] = {}
FEATURE_SETS: dict[str, tuple[str, ...]] = {}
STEPS: dict[str, str] = {"blur": "optics:blur", "photons": "optics:photons"}
