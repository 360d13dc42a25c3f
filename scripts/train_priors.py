"""Remake the shipped priors: python scripts/train_priors.py DATA. Then remake the models that use them."""

import sys

from free_images import free_images, grey

import pixtune
from pixtune.priors.prior import SHIPPED

if __name__ == "__main__":
    images = free_images(sys.argv[1])
    pixtune.train_prior([grey(image) for image in images], components=256, patches=2_000_000).save(SHIPPED / "grey.npz")
    pixtune.train_prior(images, components=256, patches=1_500_000).save(SHIPPED / "colour.npz")
