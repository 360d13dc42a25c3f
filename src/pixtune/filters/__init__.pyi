from .bilateral_filter import Bilateral as Bilateral
from .bilateral_filter import bilateral as bilateral
from .epll_filter import Epll as Epll
from .epll_filter import epll as epll
from .nlm_filter import Nlm as Nlm
from .nlm_filter import nlm as nlm
