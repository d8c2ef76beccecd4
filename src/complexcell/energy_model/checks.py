"""Checks on what users hand to the energy model."""

from typing import Annotated, Any

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from complexcell.errors import InputError
from complexcell.validation import Real, validate

Variance = Annotated[Real, Field(gt=0)]
Probability = Annotated[Real, Field(gt=0, lt=1)]


def check_model(W: ArrayLike, noise_var: ArrayLike, attribute_var: float) -> tuple[Any, Any, float]:
    """The same three, with a noise variance for each pixel."""
    weights, noise = _finite(W, "W"), _finite(noise_var, "noise_var")
    if weights.ndim != 2 or not weights.size:
        raise InputError(f"W must have the shape (pixels, attributes), not {weights.shape}.")
    if noise.shape not in ((), weights.shape[:1]):
        raise InputError(
            f"noise_var must be a number, or one for each of {len(weights)} pixels, not an array "
            f"of the shape {noise.shape}."
        )
    if (noise <= 0).any():
        raise InputError(f"noise_var must be greater than 0, not {noise.min()}.")
    variance = validate(Variance, attribute_var, name="attribute_var")
    return weights, np.broadcast_to(noise, len(weights)), variance


def check_images(Y: ArrayLike, n_pixels: int) -> np.ndarray:
    images = _finite(Y, "Y")
    if images.ndim != 2 or images.shape[1] != n_pixels:
        raise InputError(
            f"Y must have the shape (images, {n_pixels}), as W has {n_pixels} rows, not "
            f"{images.shape}."
        )
    return images


def check_prior(prior: Any) -> float:
    return validate(Probability, prior, name="prior")


def _finite(values: ArrayLike, name: str) -> np.ndarray:
    array = np.asarray(values, np.float64)
    if not np.isfinite(array).all():
        raise InputError(f"{name} holds values that are not finite.")
    return array
