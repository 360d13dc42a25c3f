"""Every metric that `train` can name."""

from pixtune.core.errors import PixtuneError
from pixtune.metrics.base import Metric
from pixtune.metrics.squared_error import Psnr
from pixtune.metrics.structural import MsSsim, Ssim

METRICS: dict[str, Metric] = {metric.name: metric for metric in (Psnr(), Ssim(), MsSsim())}


def as_metric(metric: str | Metric) -> Metric:
    if isinstance(metric, Metric):
        return metric
    name = metric.lower().replace("_", "-")
    if name not in METRICS:
        raise PixtuneError(f"there is no metric {metric!r}; choose from: {', '.join(METRICS)}")
    return METRICS[name]
