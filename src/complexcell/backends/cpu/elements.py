"""Kernels that combine matrices element by element, or move their rows."""

import numpy as np
from numba import uint64

from complexcell.backends.cpu.categories import is_on
from complexcell.backends.cpu.jit import Place, kernel
from complexcell.backends.cpu.simd import keep, load, magnitude, store, sum_lanes, zeros
from complexcell.backends.matrices import CERTAIN, LANES


@kernel
def multiply(
    at: Place, out: np.ndarray, left: np.ndarray, right: np.ndarray, factor: float
) -> None:
    for row in range(len(out)):
        for i in range(0, out.shape[1], LANES):
            store(out, row, i, load(left, row, i, LANES) * load(right, row, i, LANES) * factor)


@kernel
def add(at: Place, out: np.ndarray, left: np.ndarray, right: np.ndarray, factor: float) -> None:
    for row in range(len(out)):
        for i in range(0, out.shape[1], LANES):
            store(
                out,
                row,
                i,
                load(left, row, i, LANES)
                + load(right, min(row, len(right) - 1), i, LANES) * factor,
            )


@kernel
def absolute(at: Place, out: np.ndarray, matrix: np.ndarray) -> None:
    for row in range(len(out)):
        for i in range(0, out.shape[1], LANES):
            store(out, row, i, magnitude(load(matrix, row, i, LANES)))


@kernel
def blend(
    at: Place,
    out: np.ndarray,
    matrix: np.ndarray,
    base: np.ndarray,
    shares: np.ndarray,
    base_weight: float,
    ahead: int,
    n_shares: int,
) -> None:
    share = shares[0, min(at.time + ahead, n_shares - 1)]
    rest = base_weight * (1 - share)
    for row in range(len(out)):
        for i in range(0, out.shape[1], LANES):
            store(
                out, row, i, share * load(matrix, row, i, LANES) + rest * load(base, row, i, LANES)
            )


@kernel
def copy(at: Place, out: np.ndarray, matrix: np.ndarray) -> None:
    for row in range(len(out)):
        for i in range(out.shape[1]):
            out[row, i] = matrix[row, i]


@kernel
def take(at: Place, out: np.ndarray, data: np.ndarray, batches: np.ndarray) -> None:
    batch = at.time % len(batches)
    for row in range(len(out)):
        source = uint64(batches[batch, at.first + row])
        for i in range(out.shape[1]):
            out[row, i] = data[source, i]


@kernel
def tally(at: Place, counts: np.ndarray, x: np.ndarray, n: int) -> None:
    flags, ones = x.view(np.uint16), zeros(counts, LANES) + 1
    for row in range(len(counts)):
        for i in range(0, n, LANES):
            store(counts, row, i, load(counts, row, i, LANES) + keep(ones, flags[row, i // LANES]))


@kernel
def put(at: Place, data: np.ndarray, batches: np.ndarray, rows: np.ndarray) -> None:
    for row in range(len(rows)):
        target = uint64(batches[at.time % len(batches), row])
        for i in range(rows.shape[1]):
            data[target, i] = rows[row, i]


@kernel
def dot(at: Place, out: np.ndarray, x: np.ndarray, values: np.ndarray, n: int) -> None:
    flags = x.view(np.uint16)
    for row in range(len(out)):
        total = zeros(out, LANES)
        for i in range(0, n, LANES):
            total += keep(load(values, row, i, LANES), flags[row, i // LANES])
        out[row, 0] = sum_lanes(total)


@kernel
def clamp(
    at: Place, out: np.ndarray, x: np.ndarray, known: np.ndarray, bias: np.ndarray, n: int
) -> None:
    are_on, are_known, certain = (
        x.view(np.uint16),
        known.view(np.uint16),
        zeros(out, LANES) + CERTAIN,
    )
    for row in range(len(out)):
        for i in range(0, n, LANES):
            pull = 2 * keep(certain, are_on[row, i // LANES]) - certain
            store(out, row, i, load(bias, 0, i, LANES) + keep(pull, are_known[row, i // LANES]))


@kernel
def flip(
    at: Place,
    out: np.ndarray,
    u: np.ndarray,
    x: np.ndarray,
    weights: np.ndarray,
    spans: np.ndarray,
    n_pairs: int,
) -> None:
    source, pixel = divmod((at.time * n_pairs + at.first) % (len(x) * len(weights)), len(weights))
    for row in range(len(out)):
        old, was_on = pixel, 0
        for unit in range(spans[0, pixel], spans[1, pixel]):
            if is_on(x, source, unit):
                old, was_on = unit, 1
        comes_on = 1 - (was_on and old == pixel)
        for i in range(0, out.shape[1], LANES):
            change = comes_on * load(weights, pixel, i, LANES) - was_on * load(
                weights, old, i, LANES
            )
            store(out, row, i, load(u, source, i, LANES) + change)
        pixel += 1
        if pixel == len(weights):
            source, pixel = (source + 1) % len(x), 0


@kernel
def spread(
    at: Place, out: np.ndarray, values: np.ndarray, own: np.ndarray, n_pixels: int, n_pairs: int
) -> None:
    target, pixel = divmod(at.time * n_pairs + at.first, n_pixels)
    for row in range(len(values)):
        if target < len(out):
            out[target, pixel] = values[row, 0] - own[target, 0]
        pixel += 1
        if pixel == n_pixels:
            target, pixel = target + 1, 0
