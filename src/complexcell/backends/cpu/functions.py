"""Elementary functions of vectors."""

import math
from typing import Any

import numpy as np
from numba import float32, uint64
from numba.extending import overload

from complexcell.backends.cpu.jit import helper
from complexcell.backends.cpu.simd import exponent_of, ldexp, maximum, minimum, nearest_whole
from complexcell.backends.matrices import LANES

# Of 2**x on [-1/2, 1/2], highest power first: a Chebyshev fit for float32, and Taylor's series.
SHORT_SERIES = 0.0013390863, 0.009676032, 0.05550357, 0.24022107, 0.6931472, 1.0000001
LONG_SERIES = tuple(math.log(2) ** n / math.factorial(n) for n in range(12, -1, -1))


def _series(x: Any) -> Any:
    raise NotImplementedError("Only kernels call this.")


@overload(_series, jit_options={"forceinline": True})
def _choose_series(x):  # type: ignore[no-untyped-def]  # Numba compares annotations
    first, second, *others = SHORT_SERIES if x.dtype == float32 else LONG_SERIES
    rest = tuple(others)

    def series(x):  # type: ignore[no-untyped-def]
        total = first * x + second
        for coefficient in rest:
            total = total * x + coefficient
        return total

    return series


@helper
def exp_of_minus(a: Any) -> Any:
    # The limits keep later products clear of slow subnormals.
    power = minimum(maximum(a * -1.4426950408889634, -60), 60)
    whole = nearest_whole(power)
    return ldexp(_series(power - whole), whole)


@helper
def sigmoid(a: Any) -> Any:
    """In float32 it is within 2e-7, which is about two steps."""
    return 1 / (1 + exp_of_minus(a))


@helper
def logit(p: Any) -> Any:
    """The inverse of `sigmoid`, for float32."""
    return logarithm(p / (1 - p))


@helper
def logarithm(a: Any) -> Any:
    """For float32."""
    whole = exponent_of(a * 1.4142135)
    rest = ldexp(a, 0 - whole)  # within a factor of root 2 of 1
    s = (rest - 1) / (rest + 1)  # log(rest) = 2 atanh(s)
    square = s * s
    return whole * 0.6931471805599453 + s * (
        2 + square * (2 / 3 + square * (0.4 + square * 0.2987))
    )


@helper
def first_lanes(n_lanes: int) -> Any:
    """A bit for each of a vector's first lanes."""
    return uint64((1 << min(n_lanes, LANES)) - 1)


@helper
def scratch(like: np.ndarray, n_rows: int, width: int) -> np.ndarray:
    """A matrix of zeros that starts on a cache line, so that no vector straddles two."""
    space = np.zeros(n_rows * width + LANES, like.dtype)
    start = -np.intp(space.ctypes.data) // like.itemsize % LANES
    return space[start : start + n_rows * width].reshape(n_rows, width)
