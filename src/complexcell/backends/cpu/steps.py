"""The optimisers' steps, which `Program` states."""

import numpy as np

from complexcell.backends.cpu.jit import Place, kernel
from complexcell.backends.cpu.simd import load, square_root, store
from complexcell.backends.matrices import LANES


@kernel
def momentum_step(
    at: Place,
    parameter: np.ndarray,
    velocity: np.ndarray,
    gradient: np.ndarray,
    first_rate: float,
    slope: float,
    decay: float,
    momentum: float,
) -> None:
    rate = first_rate + slope * at.time
    for row in range(len(parameter)):
        for i in range(0, parameter.shape[1], LANES):
            value = load(parameter, row, i, LANES)
            force = load(gradient, row, i, LANES) - decay * value
            step = momentum * load(velocity, row, i, LANES) + rate * force
            store(velocity, row, i, step)
            store(parameter, row, i, value + step)


@kernel
def adam_step(
    at: Place,
    parameter: np.ndarray,
    means: np.ndarray,
    squares: np.ndarray,
    gradient: np.ndarray,
    first_rate: float,
    slope: float,
    decay: float,
    memory: float,
    square_memory: float,
    floor: float,
    age: float,
) -> None:
    n_steps = age + at.time + 1
    rate = (
        (first_rate + slope * at.time) * np.sqrt(1 - square_memory**n_steps) / (1 - memory**n_steps)
    )
    for row in range(len(parameter)):
        for i in range(0, parameter.shape[1], LANES):
            value = load(parameter, row, i, LANES)
            force = load(gradient, row, i, LANES) - decay * value
            mean = memory * load(means, row, i, LANES) + (1 - memory) * force
            square = square_memory * load(squares, row, i, LANES)
            square += (1 - square_memory) * (force * force + floor * floor)
            store(means, row, i, mean)
            store(squares, row, i, square)
            store(parameter, row, i, value + rate * mean / square_root(square))
