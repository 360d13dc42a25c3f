"""Making training inputs from clean images: `noise:20`, `blur:2,photons:1024`, `mosaic:RGGB`."""

from collections.abc import Callable
from dataclasses import replace
from pkgutil import resolve_name

import numpy as np
from numpy.typing import ArrayLike

from pixtune.core.arrays import Layout, as_image, float_type
from pixtune.core.context import Known
from pixtune.core.errors import PixtuneError
from pixtune.core.names import TASKS
from pixtune.core.types import Array
from pixtune.metrics.base import known_white

Step = Callable[[Array, str, Known, np.random.Generator], tuple[Array, Known]]
"""Takes floats laid out as the user's image, and the text after the colon. Returns what is now known too."""


def positive_number(step: str, text: str) -> float:
    try:
        if 0 < float(text) < np.inf:
            return float(text)
    except ValueError:
        pass
    raise PixtuneError(f"{step} needs a number above zero after its colon, not {text!r}")


def _noise(image: Array, text: str, known: Known, rng: np.random.Generator) -> tuple[Array, Known]:
    sigma = positive_number("noise", text)
    noisy = image + sigma * rng.standard_normal(image.shape, np.float32)
    # Beside photon noise, one sigma no longer describes the whole.
    return noisy, replace(known, sigma=None if known.gain else float(np.hypot(sigma, known.sigma or 0)))


STEPS = {"noise": "degrade:_noise", **{name: place for task in TASKS for name, place in task.STEPS.items()}}


def degrade(
    clean: ArrayLike, chain: str, rng: np.random.Generator, data_range: float | None = None
) -> tuple[Array, Array, Known]:
    """The degraded floats (not rounded or clipped), their target (without alpha), and what is known of them."""
    target = as_image(clean)
    if Layout.of(target.shape).channels == 4:
        target = target[..., :3]
    image, known = (
        target.astype(float_type(target.dtype)),
        Known(data_range=data_range or known_white(target)),
    )
    for link in chain.split(","):
        name, _, text = link.strip().partition(":")
        if name.lower() not in STEPS:
            raise PixtuneError(f"there is no degradation {name!r}; choose from: {', '.join(STEPS)}")
        step: Step = resolve_name(f"pixtune.training.{STEPS[name.lower()]}")
        image, known = step(image, text.strip(), known, rng)
    return image, target, known
