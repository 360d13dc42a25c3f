"""Names as "module:attribute", within pixtune.filters, pixtune.features and pixtune.training."""

FILTERS: dict[str, str] = {
    "tv-deblur": "deblur.tv:TvDeblur",
    "epll-deblur": "deblur.epll:EpllDeblur",
    "deblur-touch-up": "deblur.touch_up:DeblurTouchUp",
    "deblur-keep-counts": "deblur.touch_up:KeepCounts",
}
FEATURES: dict[str, str] = {
    "mean": "blur:Mean",
    "deviation": "blur:Deviation",
    "mean-over-deviation": "blur:MeanOverDeviation",
    "local-noise": "blur:LocalNoise",
    "psf-area": "blur:PsfArea",
    "psf-detail": "blur:PsfDetail",
}
FEATURE_SETS: dict[str, tuple[str, ...]] = {
    "paper-deblurring": tuple(
        f"{name}:{window}" for window in (5, 9) for name in ("mean", "deviation", "mean-over-deviation")
    ),
}
STEPS: dict[str, str] = {"blur": "exposure:blur", "photons": "exposure:photons"}
