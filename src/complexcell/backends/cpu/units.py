"""Logistic units: their means, their log-normalisers, and draws from them."""

import math
from typing import Any

import numpy as np

from complexcell.backends.cpu.functions import exp_of_minus, first_lanes, scratch, sigmoid
from complexcell.backends.cpu.jit import Place, helper, kernel
from complexcell.backends.cpu.philox import WIDTH, fill_uniforms
from complexcell.backends.cpu.simd import (
    keep,
    less,
    load,
    magnitude,
    maximum,
    multiply_lanes,
    store,
    sum_lanes,
    zeros,
)
from complexcell.backends.matrices import LANES

MAX_FACTORS = 63 * LANES  # of at most 2 each, whose product float64 can hold


@helper
def biased(inputs: np.ndarray, bias: np.ndarray, row: int, i: int) -> Any:
    return load(inputs, row, i, LANES) + load(bias, min(row, len(bias) - 1), i, LANES)


@kernel
def logistic(at: Place, out: np.ndarray, inputs: np.ndarray, bias: np.ndarray, n: int) -> None:
    for row in range(len(out)):
        for i in range(0, n, LANES):
            store(out, row, i, keep(sigmoid(biased(inputs, bias, row, i)), first_lanes(n - i)))


@kernel
def sum_softplus(at: Place, out: np.ndarray, inputs: np.ndarray, bias: np.ndarray, n: int) -> None:
    # softplus(a) = max(a, 0) + log(1 + exp(-|a|)), and one logarithm serves many factors.
    for row in range(len(out)):
        total = 0.0
        for first in range(0, n, MAX_FACTORS):
            ramps, factors = zeros(out, LANES), zeros(out, LANES) + 1
            for i in range(first, min(first + MAX_FACTORS, n), LANES):
                a = biased(inputs, bias, row, i)
                ramps += maximum(a, 0)
                factors += factors * keep(exp_of_minus(magnitude(a)), first_lanes(n - i))
            total += sum_lanes(ramps) + math.log(multiply_lanes(factors))
        out[row, 0] = total


@helper
def _draw(at: Place, out: np.ndarray, inputs: np.ndarray, bias: Any, n: int) -> None:
    flags = out.view(np.uint16)  # one for each vector
    n_vectors = -(-n // LANES)
    thresholds = scratch(inputs, 4, -(-n // WIDTH) * WIDTH)
    for row in range(len(out)):
        if row % 4 == 0:
            fill_uniforms(at, thresholds, 0, row, 0)
        for vector in range(n_vectors):
            if bias is None:
                means = load(inputs, row, vector * LANES, LANES)
            else:
                means = sigmoid(biased(inputs, bias, row, vector * LANES))
            flags[row, vector] = less(load(thresholds, row % 4, vector * LANES, LANES), means)
        flags[row, n_vectors - 1] &= first_lanes(n - (n_vectors - 1) * LANES)


@kernel
def bernoulli(at: Place, out: np.ndarray, means: np.ndarray, n: int) -> None:
    _draw(at, out, means, None, n)


@kernel
def draw_logistic(at: Place, out: np.ndarray, inputs: np.ndarray, bias: np.ndarray, n: int) -> None:
    _draw(at, out, inputs, bias, n)


@kernel
def accept(
    at: Place, out: np.ndarray, current: np.ndarray, proposal: np.ndarray, log_ratios: np.ndarray
) -> None:
    thresholds = scratch(log_ratios, 4, WIDTH)
    for row in range(len(out)):
        if row % 4 == 0:
            fill_uniforms(at, thresholds, 0, row, 0)
        is_accepted = math.log(thresholds[row % 4, 0]) < log_ratios[row, 0]
        for i in range(out.shape[1]):
            out[row, i] = proposal[row, i] if is_accepted else current[row, i]
