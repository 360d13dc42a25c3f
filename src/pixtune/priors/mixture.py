"""A Gaussian mixture over patches."""

from dataclasses import dataclass

import numpy as np

from pixtune.core.types import Array


@dataclass(frozen=True, eq=False)
class Mixture:
    """Zero-mean Gaussians over (side, side, channels) patches from which each channel's mean is removed.

    A covariance is its leading eigenvectors, and one `tail` variance for every other direction.
    """

    side: int
    channels: int
    weights: Array
    """(components,)"""

    vectors: Array
    """(components, rank, side·side·channels), float32, orthonormal."""

    variances: Array
    """(components, rank), falling."""

    tail: Array
    """(components,)"""

    @property
    def size(self) -> int:
        return self.side**2 * self.channels

    @property
    def freedom(self) -> int:
        """The dimensions left once the means are removed."""
        return self.size - self.channels

    def covariances(self) -> Array:
        """(components, size, size), zero along the channels' means."""
        vectors = self.vectors.astype(np.float64)
        means = np.kron(np.full((self.side**2,) * 2, self.side**-2.0), np.eye(self.channels))
        leading = (vectors.mT * (self.variances - self.tail[:, None])[:, None]) @ vectors
        return leading + self.tail[:, None, None] * (np.eye(self.size) - means)
