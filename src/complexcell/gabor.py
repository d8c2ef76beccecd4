"""Gratings and Gabor functions on a square grid, as flat rows. Angles are in radians."""

from typing import Any

import numpy as np


def coordinates(side: int, orientation: Any, x: Any = 0, y: Any = 0) -> tuple[Any, Any]:
    """Each pixel's distance across and along the stripes, from a point (x, y) off the centre."""
    down, right = np.indices((side, side)).reshape(2, -1) - (side - 1) / 2
    cos, sin = np.cos(orientation), np.sin(orientation)
    return (right - x) * cos + (down - y) * sin, (down - y) * cos - (right - x) * sin


def grating(side: int, orientation: Any, frequency: Any, phase: Any) -> np.ndarray:
    """`frequency` is in cycles a pixel. Arguments that end in an axis of 1 give many gratings."""
    return np.cos(2 * np.pi * frequency * coordinates(side, orientation)[0] - phase)


def quadrature_pair(side: int, orientation: float, frequency: float, width: float) -> np.ndarray:
    """An even and an odd Gabor function, as orthonormal columns."""
    envelope = np.exp(-(np.hypot(*coordinates(side, 0)) ** 2) / (2 * width**2))
    pair = envelope * grating(side, orientation, frequency, np.array([[0], [np.pi / 2]]))
    return (pair / np.linalg.norm(pair, axis=1, keepdims=True)).T
