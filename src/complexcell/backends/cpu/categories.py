"""Columns of several states, drawn by Gumbel's trick: add noise to each score, and take the best.

`spans` has the first unit and the end of each unit's column. A column of one unit is a bit, whose
other state has no unit, and scores 0.
"""

import math
from typing import Any

import numpy as np
from numba import uint64

from complexcell.backends.cpu.functions import exp_of_minus, first_lanes, logarithm, scratch
from complexcell.backends.cpu.jit import Place, helper, kernel
from complexcell.backends.cpu.philox import WIDTH, fill_uniforms
from complexcell.backends.cpu.simd import (
    keep,
    load,
    max_lanes,
    maximum,
    store,
    sum_each,
    sum_lanes,
    zeros,
)
from complexcell.backends.cpu.sweep import CACHED, REGISTER
from complexcell.backends.cpu.units import biased
from complexcell.backends.matrices import CERTAIN, LANES, WORD


@helper
def is_on(x: np.ndarray, row: int, unit: int) -> Any:
    return x[row, uint64(unit) // uint64(WORD)] >> uint64(unit) % uint64(WORD) & uint64(1)


@helper
def _turn_on(x: np.ndarray, row: int, unit: int) -> None:
    x[row, uint64(unit) // uint64(WORD)] |= uint64(1) << uint64(unit) % uint64(WORD)


@kernel
def perturb(
    at: Place, out: np.ndarray, inputs: np.ndarray, bias: np.ndarray, is_bit: np.ndarray, n: int
) -> None:
    flags, uniforms = is_bit.view(np.uint16), scratch(inputs, 4, -(-n // WIDTH) * WIDTH)
    for row in range(len(out)):
        if row % 4 == 0:
            fill_uniforms(at, uniforms, 0, row, 0)
        for i in range(0, n, LANES):
            p, bits = load(uniforms, row % 4, i, LANES), uint64(flags[0, i // LANES])
            wait = keep(p / (1 - p), bits) - keep(logarithm(p), ~bits)
            score = biased(inputs, bias, row, i) - logarithm(wait)
            store(out, row, i, keep(score, first_lanes(n - i)))


@kernel
def argmax(at: Place, out: np.ndarray, scores: np.ndarray, spans: np.ndarray) -> None:
    out[:] = 0
    for row in range(len(out)):
        first = 0
        while first < spans.shape[1]:
            stop, best, top = spans[1, first], first, scores[row, first]
            for unit in range(first + 1, stop):
                score = scores[row, uint64(unit)]
                best, top = unit if score > top else best, max(score, top)
            if stop > first + 1 or top > 0:
                _turn_on(out, row, best)
            first = stop


@kernel
def log_sum_exp(at: Place, out: np.ndarray, inputs: np.ndarray, n: int) -> None:
    for row in range(len(out)):
        tops, terms = zeros(out, LANES) + inputs[row, 0], zeros(out, LANES)
        for i in range(0, n, LANES):
            rises = maximum(load(inputs, row, i, LANES) - tops, 0)
            tops += keep(rises, first_lanes(n - i))
        top = max_lanes(tops)
        for i in range(0, n, LANES):
            terms += keep(exp_of_minus(top - load(inputs, row, i, LANES)), first_lanes(n - i))
        out[row, 0] = top + math.log(sum_lanes(terms))


@helper
def _move(gains: Any, chain: int, c: Any, row: int, weights: Any, unit: int, sign: float) -> None:
    for j in range(0, gains.shape[1], LANES):
        change = sign * load(weights, unit, j, LANES) * load(c, row, j, LANES)
        store(gains, chain, j, load(gains, chain, j, LANES) + change)


@helper
def _four_products(gains: np.ndarray, chain: int, weights: np.ndarray, unit: int) -> Any:
    last = len(weights) - 1
    u1, u2, u3 = min(unit + 1, last), min(unit + 2, last), min(unit + 3, last)
    s0 = s1 = s2 = s3 = zeros(gains, REGISTER)
    for j in range(0, gains.shape[1], REGISTER):
        g = load(gains, chain, j, REGISTER)
        s0, s1 = s0 + g * load(weights, unit, j, REGISTER), s1 + g * load(weights, u1, j, REGISTER)
        s2, s3 = s2 + g * load(weights, u2, j, REGISTER), s3 + g * load(weights, u3, j, REGISTER)
    return sum_each((s0, s1, s2, s3))


@kernel
def sweep_categories(
    at: Place,
    out: np.ndarray,
    x: np.ndarray,
    u: np.ndarray,
    c: np.ndarray,
    scores: np.ndarray,
    weights: np.ndarray,
    spans: np.ndarray,
    reverse: int,
) -> None:
    # Many chains take turns at a column, whose weights then stay in the cache.
    width, n_together = u.shape[1], max(CACHED // 2 // u.shape[1], 4)
    gains, products = scratch(u, n_together, width), scratch(u, 1, len(weights) + LANES)
    out[:] = 0
    for top in range(0, len(x), n_together):
        n = min(n_together, len(x) - top)
        for chain in range(n):
            for j in range(0, width, LANES):
                gain = load(c, top + chain, j, LANES) * load(u, top + chain, j, LANES)
                store(gains, chain, j, gain)
        visited_count = 0
        while visited_count < len(weights):
            index = len(weights) - 1 - visited_count if reverse else visited_count
            first, stop = spans[0, index], spans[1, index]
            for chain in range(n):
                row, old = top + chain, -1
                for unit in range(first, stop):
                    old = unit if is_on(x, row, unit) else old
                if old >= 0 and scores[row, old] > CERTAIN / 2:  # it is clamped
                    _turn_on(out, row, old)
                    continue
                if old >= 0:
                    _move(gains, chain, c, row, weights, old, -1.0)
                for unit in range(first, stop, 4):
                    store(products, 0, unit, _four_products(gains, chain, weights, unit))
                best, highest = -1, np.float32(0 if stop == first + 1 else -np.inf)
                for unit in range(first, stop):
                    product = products[0, uint64(unit)]
                    score = scores[row, uint64(unit)] + product + product
                    best, highest = unit if score > highest else best, max(score, highest)
                if best >= 0:
                    _move(gains, chain, c, row, weights, best, 1.0)
                    _turn_on(out, row, best)
            visited_count += stop - first
