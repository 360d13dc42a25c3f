from .base import Metric as Metric
from .feature_similarity import fsim as fsim
from .squared_error import psnr as psnr
from .structural import ms_ssim as ms_ssim
from .structural import ssim as ssim
