"""Names as "module:attribute", within pixtune.filters, pixtune.features and pixtune.training."""

FILTERS: dict[str, str] = {
    "demosaic": "demosaic.blend:Demosaic",
    "ari": "demosaic.ari:Ari",
    "ecc": "demosaic.ecc:Ecc",
    "cs": "demosaic.cs:Cs",
    "directional": "demosaic.directional:Directional",
    "conditional-mean": "demosaic.conditional:ConditionalMean",
    "polish": "demosaic.polish:Polish",
}
FEATURES: dict[str, str] = {
    "mosaic": "mosaic:MosaicStatistic",
    "roughness": "mosaic:Roughness",
    "colour-roughness": "mosaic:ColourRoughness",
    "correlation": "mosaic:Correlation",
    "saturation": "mosaic:Saturation",
}
FEATURE_SETS: dict[str, tuple[str, ...]] = {
    "paper-demosaicing": tuple(
        f"mosaic:{statistic}:colour={colour}"
        for statistic in ("variance", "entropy", "gradient-entropy")
        for colour in "RGB"
    ),
}
STEPS: dict[str, str] = {"mosaic": "mosaicing:mosaic"}
