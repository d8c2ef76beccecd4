"""Arrays of images in one form: 8 bits, as (image, row, column) or with a colour axis last."""

import math

import numpy as np

from complexcell.errors import InputError


def as_images(array: np.ndarray, source: object) -> np.ndarray:
    return as_bytes(_as_grids(array, source), source)


def item_shape(shape: tuple[int, ...]) -> tuple[int, ...]:
    """The shape of one item of an array, without the axes of length 1 that frameworks add."""
    return tuple(n for n in shape[1:] if n != 1) or (1,)


def _as_grids(array: np.ndarray, source: object) -> np.ndarray:
    if array.ndim > 2 and array.size:
        array = array.reshape(-1, *item_shape(array.shape))
    if array.ndim == 2 and array.size:
        side = math.isqrt(array.shape[1])
        if side**2 != array.shape[1]:
            raise InputError(f"{source} has {array.shape[1]} pixels a row, which is no square.")
        return array.reshape(-1, side, side)
    if array.ndim == 4 and array.shape[3] > 4:  # PyTorch puts the colours first
        array = np.moveaxis(array, 1, 3)
    if not array.size or array.ndim not in (3, 4) or array.shape[3:] > (4,):
        raise InputError(f"{source} should hold images, but has the shape {array.shape}.")
    return array


def as_bytes(array: np.ndarray, source: object) -> np.ndarray:
    """Levels may run from 0 to 1, to 255 or to 65,535."""
    if array.dtype.kind not in "biuf":
        raise InputError(f"{source} should hold numbers, but holds {array.dtype}.")
    low, high = float(array.min()), float(array.max())
    if math.isnan(low):
        raise InputError(f"{source} has missing values (NaN).")
    if low < 0 or high > 65_535:
        raise InputError(
            f"{source} has values from {low:g} to {high:g}. Scale them to 0..1 or 0..255."
        )
    if high >= 255.5:
        is_deep = array.reshape(len(array), -1).max(axis=1) >= 255.5
        if is_deep.mean() < 0.5:
            raise InputError(
                f"{source} has levels above 255 in image {is_deep.argmax() + 1}, but not in most. "
                "Is that a typing error, or a row of totals?"
            )
    factor = 255 if high <= 1.001 else 1 if high < 255.5 else 1 / 257
    if factor == 1 and array.dtype == np.uint8:
        return array
    levels = np.multiply(array, factor, dtype=np.float32)
    return np.rint(levels, out=levels).astype(np.uint8)
