"""Every metric that `train` can name."""

from collections.abc import Callable
from typing import Any

from pixtune.core.errors import PixtuneError
from pixtune.metrics.base import Metric
from pixtune.metrics.feature_similarity import Fsim, fsim
from pixtune.metrics.function import FunctionMetric
from pixtune.metrics.squared_error import Psnr, psnr
from pixtune.metrics.structural import MsSsim, Ssim, ms_ssim, ssim

_OWN: dict[Any, Metric] = {psnr: Psnr(), ssim: Ssim(), ms_ssim: MsSsim(), fsim: Fsim()}
METRICS = {metric.name: metric for metric in _OWN.values()}

MetricLike = str | Metric | Callable[..., Any]


def as_metric(metric: MetricLike, higher_is_better: bool | None = None) -> Metric:
    if isinstance(metric, Metric):
        return metric
    if callable(metric):
        own = [known for function, known in _OWN.items() if function is metric]
        return own[0] if own else FunctionMetric(metric, higher_is_better)
    name = str(metric).lower().replace("_", "-")
    if name not in METRICS:
        raise PixtuneError(f"there is no metric {metric!r}; choose from: {', '.join(METRICS)}")
    return METRICS[name]
