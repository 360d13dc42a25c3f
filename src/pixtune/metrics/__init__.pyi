from .base import Metric as Metric
from .squared_error import psnr as psnr
from .structural import ms_ssim as ms_ssim
from .structural import ssim as ssim
