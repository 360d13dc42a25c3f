"""The Poisson total-variation objective, and a slow, plain minimiser of it."""

import numpy as np
from scipy.optimize import minimize
from scipy.signal import convolve2d, correlate2d


def minimise_tv(counts, psf, weight):
    """argmin over u ≥ 0 of Σ (Hu − y·log Hu) + Σ weight·|∇u|, where u is larger than y by the PSF.

    L-BFGS-B needs a smooth function, so |∇u| is rounded off at zero, less in each round.
    """
    margins = [(side // 2,) * 2 for side in psf.shape]
    weight = np.pad(np.broadcast_to(weight, counts.shape), margins, "symmetric")

    def objective(flat, rounding):
        scene = flat.reshape(weight.shape)
        blurred = convolve2d(scene, psf, "valid")
        down, across = np.diff(scene, axis=0, append=scene[-1:]), np.diff(scene, axis=1, append=scene[:, -1:])
        length = np.sqrt(down**2 + across**2 + rounding**2)
        slope = correlate2d(1 - counts / blurred, psf, "full")
        slope -= np.diff(weight * down / length, axis=0, prepend=0)
        slope -= np.diff(weight * across / length, axis=1, prepend=0)
        return (blurred - counts - counts * np.log(blurred / counts)).sum() + (weight * length).sum(), slope.ravel()

    scene = np.pad(counts, margins, "edge").ravel()
    for rounding in (1, 0.1, 0.01):
        options = {"maxiter": 3000, "ftol": 1e-14, "gtol": 1e-9}
        bounds = [(1e-6, None)] * scene.size
        scene = minimize(objective, scene, (rounding,), "L-BFGS-B", jac=True, bounds=bounds, options=options).x
    (top, _), (left, _) = margins
    return scene.reshape(weight.shape)[top : top + counts.shape[0], left : left + counts.shape[1]]
