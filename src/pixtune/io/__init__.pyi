from .atomic import check_output as check_output
from .folders import find_images as find_images
from .formats import read as read
from .formats import read_all as read_all
from .formats import write as write
from .picture import Picture as Picture
