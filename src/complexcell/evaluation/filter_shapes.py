"""Whether a filter looks like a spot or like a Gabor function, by least squares."""

import itertools
import math

import numpy as np
import pandas as pd
from scipy.optimize import least_squares

from complexcell.gabor import coordinates

GOOD_FIT = 0.5  # share of the variance explained
GABOR_ADVANTAGE = 0.2  # a blob is a Gabor function of frequency 0, so the latter never fits worse


def filter_shapes(filters: np.ndarray) -> pd.DataFrame:
    blob, gabor = (np.array([_fit(f, has_stripes) for f in filters]) for has_stripes in (0, 1))
    is_gabor = (gabor >= GOOD_FIT) & (gabor - blob >= GABOR_ADVANTAGE)
    shape = np.select([is_gabor, blob >= GOOD_FIT], ["gabor", "spot"], "other")
    return pd.DataFrame({"blob_r2": blob, "gabor_r2": gabor, "shape": shape})


def _fit(weights: np.ndarray, has_stripes: int) -> float:
    """The share of the variance that the best function explains, on a flat background."""
    side, centred = math.isqrt(len(weights)), weights - weights.mean(dtype=np.float64)
    target = centred / (np.linalg.norm(centred) or 1)

    def residuals(shape: np.ndarray) -> np.ndarray:
        x, y, orientation, log_width, log_length, frequency = shape
        across, along = coordinates(side, orientation, x, y)
        envelope = np.exp(
            -((across / np.exp(log_width)) ** 2 + (along / np.exp(log_length)) ** 2) / 2
        )
        angle = 2 * np.pi * frequency * across * has_stripes
        basis = np.column_stack([envelope * np.cos(angle), envelope * np.sin(angle)])
        basis -= basis.mean(axis=0)
        return target - basis @ np.linalg.lstsq(basis, target)[0]  # amplitude and phase are linear

    peak = [axis[abs(target).argmax()] for axis in coordinates(side, 0)]
    frequencies = (0.1, 0.2, 0.3, 0.4) if has_stripes else (0,)
    grid = itertools.product(np.arange(8) * np.pi / 8, (0, 0.7), (0.7,), frequencies)
    starts = sorted((np.r_[peak, rest] for rest in grid), key=lambda s: (residuals(s) ** 2).sum())
    limits = np.array([side, side, np.inf, 3, 3, 0.75])
    fits = [least_squares(residuals, s, bounds=(-limits, limits), ftol=1e-4) for s in starts[:2]]
    return float(target @ target - 2 * min(fit.cost for fit in fits))
