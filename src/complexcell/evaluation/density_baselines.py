"""Simple densities for the models to beat: independent columns, a mixture of those, and pairs."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy.special import logsumexp

from complexcell.models.mixture import Mixture, MixtureStatistics
from complexcell.models.rows import Rows, split_blocks

PRIOR_ROWS = (0.1, 1.0, 10.0)  # the strengths of smoothing to choose from
MAX_COMPONENTS, MIN_ROWS_PER_COMPONENT = 512, 4
MAX_CELLS = 50_000_000  # of the rows that a mixture is fitted to
MAX_STEPS, N_FINAL_STEPS = 60, 2
PATIENCE, MIN_GAIN = 3, 1e-4  # steps or doublings without this relative gain end a search
VALIDATION_SHARE = 0.2
MAX_RANK = 256  # of the pairwise model's couplings


class _Trial(NamedTuple):
    score: float
    mixture: Mixture
    prior_rows: float


def log_likelihood(mixture: Mixture, rows: Rows) -> np.ndarray:
    parts = (rows[block] for block in split_blocks(len(rows), rows.n_units // 8))
    return np.concatenate([logsumexp(mixture.compute_log_joint(part), axis=1) for part in parts])


def fit_independent(rows: Rows, seed: int = 0) -> Mixture:
    """The smoothing is chosen on a random fifth of the rows, and the means come from all."""

    def smoothed(some: Rows, prior: float) -> Mixture:
        return Mixture.from_logits(
            rows.layer, rows.layer.compute_logits(some.marginals.compute_means(prior / 2))[None]
        )

    train, held_out = _split(rows, np.random.default_rng(seed))
    return smoothed(
        rows, max(PRIOR_ROWS, key=lambda n: log_likelihood(smoothed(train, n), held_out).mean())
    )


def fit_mixture(rows: Rows, seed: int = 0) -> Mixture:
    """A random fifth of the rows chooses the size, the smoothing and when EM stops.

    The last few steps then use all rows.
    """
    rng = np.random.default_rng(seed)
    train, held_out = _split(rows, rng)
    largest = min(MAX_COMPONENTS, max(1, len(train) // MIN_ROWS_PER_COMPONENT))
    sizes = (2**power for power in range(largest.bit_length()))
    _, mixture, prior_rows = _best_of(
        _best_of(_steps(train, held_out, size, rng)) for size in sizes
    )
    for _ in range(N_FINAL_STEPS):
        mixture = MixtureStatistics.from_mixture(mixture, rows).to_mixture(prior_rows)
    return mixture


def pairwise_settings(n_units: int) -> dict[str, Any]:
    """A CCM whose one hidden unit stays on is an Ising or a Potts model."""
    return {
        "n_hidden": 1,
        "n_filters": min(n_units, MAX_RANK),
        "initial_hidden_bias": 50,
        "negative_pooling": 0,
    }


def _split(rows: Rows, rng: np.random.Generator) -> tuple[Rows, Rows]:
    order = rng.permutation(len(rows))[: max(100, MAX_CELLS // rows.n_units)]
    n_held_out = max(1, round(VALIDATION_SHARE * len(order)))
    return rows[order[n_held_out:]], rows[order[:n_held_out]].binarize(rng)


def _steps(train: Rows, held_out: Rows, size: int, rng: np.random.Generator) -> Iterator[_Trial]:
    """EM, from components that each lean towards one random row."""
    seeds = train[rng.choice(len(train), size, replace=False)]
    centre = train.marginals.compute_means()
    means = centre + 0.25 * (seeds.to_numpy() - centre) * seeds.get_observed_mask()
    mixture = Mixture.from_logits(train.layer, train.layer.compute_logits(means))
    for _ in range(MAX_STEPS):
        statistics = MixtureStatistics.from_mixture(mixture, train)
        trials = (
            _Trial(log_likelihood(m := statistics.to_mixture(n), held_out).mean(), m, n)
            for n in PRIOR_ROWS
        )
        yield (best := max(trials, key=lambda trial: trial.score))
        mixture = best.mixture


def _best_of(trials: Iterator[_Trial]) -> _Trial:
    best, n_idle = next(trials), 0
    for trial in trials:
        is_gain = trial.score > best.score + MIN_GAIN * abs(best.score)
        best, n_idle = (trial, 0) if is_gain else (best, n_idle + 1)
        if n_idle == PATIENCE:
            break
    return best
