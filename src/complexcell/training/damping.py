"""Directions along which the filters take shorter steps.

Rows share their mean and their principal components, so steps along those add up, and overshoot.
With these as the rows of w, the filters learn through I - w^T w, which slows them to the others.
"""

import numpy as np
from sklearn.utils.extmath import randomized_svd

from complexcell.backends.matrices import Reals
from complexcell.backends.program import Program
from complexcell.blas import limit_blas_threads
from complexcell.models.rows import Marginals, Rows
from complexcell.training.optimizers import Optimizer, Variable

MAX_ROWS, MAX_ELEMENTS = 2_000, 2**21


def find_principal_directions(rows: Rows, count: int) -> np.ndarray:
    subsample = rows.subsample(min(MAX_ROWS, MAX_ELEMENTS // rows.n_units + 1))
    x = np.where(
        subsample.get_observed_mask(), subsample.to_numpy(), rows.marginals.compute_means()
    )
    moments, directions = decompose_moments(x.astype(np.float32), count + 1)
    # The rates are safe up to a moment of 1, so no direction is slowed to match a weaker one.
    return _scale_directions(directions, moments, max(moments[-1], 1))[:count]


def find_mean_direction(marginals: Marginals) -> np.ndarray:
    """Where the components are not known. The next one has about a tenth of the variance."""
    norm = np.linalg.norm(mean := marginals.compute_means(prior=0.5)[None], axis=1)
    return _scale_directions(mean / norm, norm**2, 0.1 * marginals.variance)


def decompose_moments(x: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The largest eigenvalues of x^T x / len(x), and a row for each eigenvector."""
    with limit_blas_threads():
        _, singular_values, directions = randomized_svd(x, count, n_iter=3, random_state=0)
    return np.square(singular_values) / len(x), directions


def take_damped_step(
    p: Program, optimizer: Optimizer, variable: Variable, gradient: Reals, w: Reals, step: Reals
) -> None:
    """`step` is scratch space, of the variable's shape."""

    def damp(change: Reals) -> Reals:
        return p.add(change, p.product(p.transpose(w), p.product(w, change)), -1)

    gradient = damp(p.add(gradient, variable.value, -variable.weight_decay))
    p.assign(step, p.multiply(step, step, 0))
    optimizer.step(p, variable._replace(value=step, weight_decay=0), gradient)
    p.assign(variable.value, p.add(variable.value, damp(step)))


def _scale_directions(directions: np.ndarray, moments: np.ndarray, target: float) -> np.ndarray:
    return directions * np.sqrt(1 - np.sqrt(target / np.maximum(moments, target)))[:, None]
