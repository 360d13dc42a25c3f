from . import features as features
from . import filters as filters
from . import io as io
from . import metrics as metrics
from .core.context import Context as Context
from .core.context import Known as Known
from .core.errors import PixtuneError as PixtuneError
from .core.frame import Frame as Frame
from .core.ranges import Range as Range
from .features.base import Feature as Feature
from .filters.base import Filter as Filter
from .filters.blending import blend as blend
from .filters.denoiser import Denoiser as Denoiser
from .filters.wrapping import wrap as wrap
from .model.model import Model as Model
from .model.model import load as load
from .optics.psf import load_psf as load_psf
from .priors.fitting import train_prior as train_prior
from .priors.prior import Prior as Prior
from .priors.prior import load_prior as load_prior
from .report.page import write_report as write_report
from .restore.deblurring import deblur as deblur
from .restore.demosaicing import demosaic as demosaic
from .restore.denoising import denoise as denoise
from .training.train import train as train

__version__: str
