"""The complex-cell model's exact Gibbs sweep: pixels one at a time, and chains side by side.

Pixel i comes on if logit(uniform) < alpha_i + (1 - 2 x_i) squares_i + 2 (c * u).weights_i. Only the
last term depends on the pixels before it, so the rest is worked out beforehand, as a margin.
"""

from typing import Any

import numpy as np
from numba import int64, uint64

from complexcell.backends.cpu.functions import logit, scratch
from complexcell.backends.cpu.jit import HAS_WIDE_REGISTERS, Place, helper, kernel, pasted
from complexcell.backends.cpu.philox import WIDTH, fill_uniforms
from complexcell.backends.cpu.simd import (
    keep,
    less,
    load,
    store,
    sum_each,
    trailing_zeros,
    transpose_square,
    zeros,
)
from complexcell.backends.matrices import LANES, WORD

REGISTER = 16 if HAS_WIDE_REGISTERS else 8  # lanes
GROUP = 8  # chains whose sums are taken together
CACHED = 6144  # numbers of c * u that the first-level cache keeps


@pasted
def _fill_margins(
    at: Place,
    margins: Any,
    uniforms: Any,
    flags: Any,
    squares: Any,
    alpha: Any,
    top: int,
    n: int,
    left: int,
    reverse: int,
) -> None:
    """For n chains and 16 pixels. Each 16 chains make a square, with a row for each pixel."""
    if reverse or left % WIDTH == 0:
        for first in range(0, n, 4):
            fill_uniforms(at, uniforms, first, top + first, left - left % WIDTH)
    for chain in range(n):
        square = load(squares, top + chain, left, LANES)
        fixed = load(alpha, min(top + chain, len(alpha) - 1), left, LANES) + square
        fixed = fixed - 2 * keep(square, flags[0, chain])
        store(margins, chain, 0, 0.5 * (logit(load(uniforms, chain, left % WIDTH, LANES)) - fixed))
    for first in range(0, n, LANES):
        transpose_square(margins, first, LANES)


@helper
def _dot_products(gains: np.ndarray, top: int, weights: np.ndarray, pixel: int) -> Any:
    s0 = s1 = s2 = s3 = s4 = s5 = s6 = s7 = zeros(gains, REGISTER)
    for j in range(0, gains.shape[1], REGISTER):
        w = load(weights, pixel, j, REGISTER)
        s0, s1 = s0 + w * load(gains, top, j, REGISTER), s1 + w * load(gains, top + 1, j, REGISTER)
        s2, s3 = (
            s2 + w * load(gains, top + 2, j, REGISTER),
            s3 + w * load(gains, top + 3, j, REGISTER),
        )
        s4, s5 = (
            s4 + w * load(gains, top + 4, j, REGISTER),
            s5 + w * load(gains, top + 5, j, REGISTER),
        )
        s6, s7 = (
            s6 + w * load(gains, top + 6, j, REGISTER),
            s7 + w * load(gains, top + 7, j, REGISTER),
        )
    return sum_each((s0, s1, s2, s3, s4, s5, s6, s7))


@kernel
def sweep(
    at: Place,
    out: np.ndarray,
    x: np.ndarray,
    u: np.ndarray,
    c: np.ndarray,
    squares: np.ndarray,
    weights: np.ndarray,
    alpha: np.ndarray,
    reverse: int,
) -> None:
    old_flags, new_flags, width = x.view(np.uint16), out.view(np.uint16), u.shape[1]
    # Many chains take turns at a pixel, so that none waits for its own sum.
    n_together = min(max(CACHED // width // GROUP, 1) * GROUP, WORD)
    gains, margins = scratch(u, n_together, width), scratch(u, WORD, LANES)
    uniforms = scratch(u, WORD, WIDTH)
    flags = np.zeros((1, WORD), np.uint16)  # 16 pixels of each chain

    for top in range(0, len(x), n_together):
        n = min(n_together, len(x) - top)
        for chain in range(n):
            for j in range(0, width, LANES):
                store(
                    gains, chain, j, load(c, top + chain, j, LANES) * load(u, top + chain, j, LANES)
                )

        for offset in range(0, len(weights), LANES):
            left = (len(weights) - 1) // LANES * LANES - offset if reverse else offset
            for chain in range(n):
                flags[0, chain] = old_flags[top + chain, left // LANES]
            _fill_margins(at, margins, uniforms, flags, squares, alpha, top, n, left, reverse)
            before = load(flags, 0, 0, WORD)

            unit_count = min(LANES, len(weights) - left)
            for step in range(unit_count):
                i = unit_count - 1 - step if reverse else step
                are_on = uint64(0)
                for first in range(0, n, GROUP):
                    margin = load(margins, (first & -LANES) + i, first & GROUP, GROUP)
                    are_on |= less(
                        margin, _dot_products(gains, first, weights, left + i)
                    ) << uint64(first)
                flips = (are_on ^ less(0, before & 1 << i)) & ~uint64(0) >> uint64(WORD - n)
                while flips:
                    chain = trailing_zeros(flips)
                    flips &= flips - uint64(1)
                    flags[0, uint64(chain)] ^= 1 << i
                    sign = np.float32(2 * int64(are_on >> uint64(chain) & uint64(1)) - 1)
                    for j in range(0, width, LANES):
                        change = (
                            sign
                            * load(weights, left + i, j, LANES)
                            * load(c, top + chain, j, LANES)
                        )
                        store(gains, chain, j, load(gains, chain, j, LANES) + change)

            for chain in range(n):
                new_flags[top + chain, left // LANES] = flags[0, chain]
