"""A mixture of models of independent columns, with a component near each of the data's clusters.

Gibbs chains do not cross between far modes. Annealing from this mixture reaches them all.
"""

from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import NamedTuple, Self

import numpy as np
from scipy.special import softmax

from complexcell.blas import limit_blas_threads
from complexcell.models.layer import Layer
from complexcell.models.rows import Rows, resample, split_blocks

MAX_COMPONENTS, ROWS_PER_COMPONENT = 64, 20
MAX_ROWS, MAX_ELEMENTS = 8_000, 2**22
EM_ITERATIONS = 16


@dataclass(frozen=True)
class Mixture:
    layer: Layer
    weights: np.ndarray
    logits: np.ndarray  # a row for each component

    @classmethod
    def fit(cls, rows: Rows) -> Mixture:
        """By EM, from rows that lie far apart.

        Each iteration fits one half of the rows and assigns the other, so that a component which
        has only memorised its rows loses them.
        """
        rng, prior_means = np.random.default_rng(0), rows.marginals.compute_means()
        rows = rows.subsample(min(MAX_ROWS, MAX_ELEMENTS // rows.n_units + 1))
        size = min(MAX_COMPONENTS, len(rows) // ROWS_PER_COMPONENT + 1)
        halves = [rows[::2], rows[1::2]] * (EM_ITERATIONS // 2) if size > 1 else []
        with limit_blas_threads():
            x = np.where(rows.get_observed_mask(), rows.to_numpy(), prior_means.astype(np.float32))
            responsibilities = np.eye(size, dtype=np.float32)[_seed_clusters(x, size, rng)]
            mixture = MixtureStatistics.from_rows(responsibilities, rows, prior_means).to_mixture()
            for part in (*halves, rows):
                responsibilities = mixture.compute_responsibilities(part)
                statistics = MixtureStatistics.from_rows(responsibilities, part, prior_means)
                mixture = statistics.to_mixture()
        return mixture

    @classmethod
    def from_logits(cls, layer: Layer, logits: np.ndarray) -> Self:
        """With equal weights."""
        return cls(layer, np.ones(len(logits)) / len(logits), logits)

    def __len__(self) -> int:
        return len(self.weights)

    @property
    def means(self) -> np.ndarray:
        return self.layer.compute_means(self.logits)

    @property
    def marginal_logits(self) -> np.ndarray:
        return self.layer.compute_logits(np.einsum("k,ki->i", self.weights, self.means))

    @cached_property
    def log_normalizers(self) -> np.ndarray:
        """For each component and column."""
        return self.layer.compute_log_normalizers(self.logits.astype(float))

    def compute_log_joint(self, rows: Rows) -> np.ndarray:
        """log P(a row's observed columns, component)"""
        with limit_blas_threads():
            normalizers = self.log_normalizers.sum(axis=1)
            if rows.observed is not None:
                is_observed = ~rows.get_missing_mask()
                normalizers = is_observed.astype(np.float32) @ self.log_normalizers.T
            scores = rows.to_numpy().astype(np.float32) @ self.logits.T.astype(np.float32)
        return scores + (np.log(self.weights) - normalizers)

    def compute_responsibilities(self, rows: Rows) -> np.ndarray:
        posterior = softmax(self.compute_log_joint(rows).astype(np.float32), axis=1)
        return posterior * (posterior > 1e-7)  # subnormal numbers would slow the products

    def classify(self, rows: Rows) -> np.ndarray:
        """Each row's likeliest component."""
        blocks = split_blocks(len(rows), rows.n_units // 8)
        return np.concatenate([self.compute_log_joint(rows[b]).argmax(axis=1) for b in blocks])

    def draw(self, components: np.ndarray, rng: np.random.Generator) -> Rows:
        return Rows.from_array(self.layer.draw(self.logits[components], rng), self.layer)

    def join(self, other: Self, other_weight: float) -> Self:
        weights = np.r_[(1 - other_weight) * self.weights, other_weight * other.weights]
        return replace(self, weights=weights, logits=np.r_[self.logits, other.logits])

    def add_flip_noise(self, rate: float) -> Self:
        """The distribution of its bits, once each has been flipped with probability `rate`."""
        return replace(self, logits=self.layer.compute_logits(rate + (1 - 2 * rate) * self.means))


class MixtureStatistics(NamedTuple):
    """The sufficient statistics of each component, for an iteration of EM."""

    layer: Layer
    prior_means: np.ndarray
    sizes: np.ndarray
    counts: np.ndarray
    totals: np.ndarray  # of the rows in which each unit is observed

    @classmethod
    def from_rows(cls, responsibilities: np.ndarray, rows: Rows, prior_means: np.ndarray) -> Self:
        sizes = responsibilities.sum(axis=0, dtype=float)
        counts, totals = responsibilities.T @ rows.to_numpy().astype(np.float32), sizes[:, None]
        if rows.observed is not None:
            totals = responsibilities.T @ rows.get_observed_mask().astype(np.float32)
        return cls(rows.layer, prior_means, sizes, counts, totals)

    @classmethod
    def from_mixture(cls, mixture: Mixture, rows: Rows) -> Self:
        prior_means = rows.marginals.compute_means()
        parts = (rows[block] for block in split_blocks(len(rows), rows.n_units // 8))
        terms = (cls.from_rows(mixture.compute_responsibilities(x), x, prior_means) for x in parts)
        return reduce(lambda a, b: cls(*a[:2], *map(np.add, a[2:], b[2:], strict=True)), terms)

    def to_mixture(self, prior_rows: float = 1) -> Mixture:
        """Without the components that have lost their rows."""
        means = (self.counts + prior_rows * self.prior_means) / (self.totals + prior_rows)
        sizes = self.sizes[is_kept := self.sizes > 0.5]
        logits = self.layer.compute_logits(means[is_kept].clip(1e-6, 1 - 1e-6))
        return Mixture(self.layer, sizes / sizes.sum(), logits)


def _seed_clusters(x: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Each row's nearest among `count` centres, which greedy k-means++ chooses."""
    squared_norms = np.einsum("ri,ri->r", x, x)
    nearest, labels = np.full(len(x), np.inf), np.zeros(len(x), int)
    for label in range(count):
        candidates = resample(np.square(nearest) + 1e-9 if label else np.ones(len(x)), 4, rng)
        distances = squared_norms + squared_norms[candidates, None] - 2 * x[candidates] @ x.T
        best = distances[np.minimum(distances, nearest).sum(axis=1).argmin()]
        labels, nearest = np.where(best < nearest, label, labels), np.minimum(best, nearest)
    return labels
