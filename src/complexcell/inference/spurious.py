"""The search for spurious modes: far from the data, and entered by no chain that starts near it.

One can outweigh all the data. So these chains start where such modes tend to be.
"""

import numpy as np

from complexcell.inference.config import CONFIG
from complexcell.models.bound import BoundModel
from complexcell.models.mixture import Mixture
from complexcell.models.rows import Rows
from complexcell.seeding import next_seed

CHAINS_PER_BATCH = 256  # each batch offers its best two, so that one mode does not hide the others


def add_spurious_components(
    model: BoundModel, mixture: Mixture, rows: Rows, n_chains: int, rng: np.random.Generator
) -> Mixture:
    """With a component on each of the best candidates, so that annealing weighs them too."""
    sizes = np.diff(np.r_[0:n_chains:CHAINS_PER_BATCH, n_chains]).clip(2)
    logits, layer = mixture.marginal_logits, model.layer
    candidates = np.concatenate([find_spurious(model, rows, logits, n, rng)[:2] for n in sizes])
    if not len(candidates):
        return mixture
    order = np.argsort(-model.log_density(Rows.from_array(candidates, layer)))
    best = candidates[order[: CONFIG.max_spurious_components]]
    means = 0.96 * best + 0.04 * layer.compute_means(0 * logits)
    components = Mixture.from_logits(layer, layer.compute_logits(means))
    return mixture.join(components, CONFIG.spurious_weight)


def find_spurious(
    model: BoundModel, rows: Rows, logits: np.ndarray, n_chains: int, rng: np.random.Generator
) -> np.ndarray:
    """States that may lie in one, the likeliest first. `logits` are those of the average row."""
    initial_logits = np.r_[
        _shift_along_filters(model, logits, n_chains // 2, rng),
        _raise_rare_states(model, logits, n_chains // 2, rng),
    ]
    initial = Rows.from_array(model.layer.draw(initial_logits, rng), model.layer)
    states = model.run_chains(initial, CONFIG.search_steps, next_seed(rng))
    rows = rows.subsample(CONFIG.reference_rows)
    densities, row_densities = model.log_density(states), model.log_density(rows)
    # A wide mode holds much mass at a low density, so only rows as isolated set the threshold.
    isolation, row_isolation = _compute_isolation(states.to_numpy(), rows.to_numpy())
    is_comparable = row_isolation >= isolation[:, None]
    thresholds = np.where(is_comparable, row_densities, row_densities.min()).max(axis=1)
    is_candidate = densities > thresholds + row_densities.std() / 2
    order = np.argsort(-densities, kind="stable")
    return states.to_numpy()[order[is_candidate[order]]]


def _compute_isolation(states: np.ndarray, rows: np.ndarray) -> list[np.ndarray]:
    """For each state, and each row, minus its agreement with the nearest other row."""
    signs = 2 * np.concatenate([states, rows], dtype=np.float32) - 1
    agreements = signs @ signs[len(states) :].T  # integers, so the same on any threads
    np.fill_diagonal(agreements[len(states) :], -np.inf)
    return np.split(-agreements.max(axis=1), [len(states)])


def _shift_along_filters(
    model: BoundModel, logits: np.ndarray, count: int, rng: np.random.Generator
) -> np.ndarray:
    """A filter's square dominates the energy where its output is larger than for any data row."""
    indices = np.resize(rng.permutation(2 * len(model.filters)), count)
    patterns = model.filters[indices // 2] * (indices[:, None] % 2 * 2 - 1)
    scales = np.sqrt(np.square(patterns).mean(axis=1, keepdims=True))
    return logits + 4 * patterns / np.maximum(scales, 1e-30)


def _raise_rare_states(
    model: BoundModel, logits: np.ndarray, count: int, rng: np.random.Generator
) -> np.ndarray:
    """Units that are seldom on, but then together, can keep each other on."""
    means = model.layer.compute_means(logits)
    # A high power selects the rarest states, and a low one gives plain noise.
    fractions, powers = rng.uniform(0.3, 1, (count, 1)), 10 ** rng.uniform(-1, 3, (count, 1))
    means = means + fractions * (1 - 2 * means) * abs(1 - 2 * means) ** powers
    return model.layer.compute_logits(means.clip(1e-6, 1 - 1e-6))
