"""Hold the default CCM to a periodic Ising lattice at its critical temperature.

python -m tools.ising results/reference/ising.csv
"""

import sys
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.special import logsumexp

from complexcell import ComplexCellModel
from tools.runs import ONE_CORE, complete

SIDE, COUPLING = 16, np.arcsinh(1) / 2
N_LATTICES, N_SWEEPS = 1000, 12  # side by side, and between two draws of each


def log_z(side: int = SIDE) -> float:
    """Kaufman's (1949) formula, at the critical point."""
    gammas = np.arccosh(2 - np.cos(np.pi * np.arange(2 * side) / side))
    halves = side / 2 * gammas[1::2], side / 2 * gammas[::2]
    # The fourth term, of the even sines, is zero here.
    terms = np.cosh(halves[0]), np.sinh(halves[0]), np.cosh(halves[1])
    return side**2 / 2 * np.log(2) + logsumexp(np.log(2 * np.array(terms)).sum(axis=1)) - np.log(2)


def log_likelihood(x: np.ndarray, side: int = SIDE) -> np.ndarray:
    spins = 2 * x.reshape(-1, side, side) - 1
    bonds = spins * (np.roll(spins, 1, 1) + np.roll(spins, 1, 2))
    return COUPLING * bonds.sum(axis=(1, 2)) - log_z(side)


def draw(n_rows: int, rng: np.random.Generator) -> np.ndarray:
    """By Swendsen and Wang's (1987) flips of whole clusters."""
    sites = np.arange(N_LATTICES * SIDE**2).reshape(-1, SIDE, SIDE)
    ends = np.array([[sites, sites], [np.roll(sites, 1, 1), np.roll(sites, 1, 2)]]).reshape(2, -1)
    x, draws = np.zeros(sites.size, int), []
    for _ in range(N_SWEEPS * (n_rows // N_LATTICES + 3)):
        is_tied = (x[ends[0]] == x[ends[1]]) & (rng.random(ends.shape[1]) > np.exp(-2 * COUPLING))
        ties = coo_array((is_tied[is_tied], tuple(ends[:, is_tied])), (x.size, x.size))
        n_clusters, clusters = connected_components(ties, directed=False)
        draws.append(x := rng.integers(2, size=n_clusters, dtype=np.int8)[clusters])
    return np.reshape(draws[::-N_SWEEPS], (-1, SIDE**2))[:n_rows]


def measure(seed: int) -> dict[str, Any]:
    x, test = np.split(draw(24_000, np.random.default_rng(seed)), [20_000])
    model = ComplexCellModel(random_state=seed, **ONE_CORE).fit(x)
    balance = np.sign(model.sample(2000).mean(axis=1) - 0.5)
    found = {"truth": log_likelihood(test).mean(), "positive": (1 + balance.mean()) / 2}
    return model.likelihood_bounds(test)._asdict() | found


if __name__ == "__main__":
    complete(Path(sys.argv[1]), ({"seed": seed} for seed in range(3)), measure)
