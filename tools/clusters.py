"""Clustered data whose truth is known."""

from typing import Any, Self

import numpy as np
from scipy.special import logsumexp, softmax


class Clusters:
    """A row picks a cluster, and draws each column from that cluster's mean.

    Two clusters have shares of 4 to 1. More have shares in proportion to 1, 1/2, 1/3 and so on.
    """

    def __init__(self, means: np.ndarray, rng: np.random.Generator) -> None:
        odds = np.array([4, 1]) if len(means) == 2 else 1 / np.arange(1, len(means) + 1)
        self.means, self.shares, self.rng = means, odds / odds.sum(), rng

    @classmethod
    def plain(cls, n_clusters: int, n_columns: int, seed: int = 0) -> Self:
        """Centres of random bits, each of which a row flips with probability 0.05."""
        rng = np.random.default_rng(seed)
        return cls(np.where(rng.random((n_clusters, n_columns)) < 0.5, 0.95, 0.05), rng)

    @classmethod
    def sparse(cls, n_clusters: int, n_columns: int, seed: int = 0) -> Self:
        rng = np.random.default_rng(seed)
        return cls(np.where(rng.random((n_clusters, n_columns)) < 0.1, 0.8, 0.02), rng)

    @classmethod
    def nested(cls, n_clusters: int, n_columns: int, seed: int = 0) -> Self:
        """In four families, from whose centre a member's differs in 15% of the columns."""
        rng = np.random.default_rng(seed)
        families = (rng.random((4, n_columns)) < 0.5)[np.arange(n_clusters) % 4]
        return cls(np.where(families ^ (rng.random(families.shape) < 0.15), 0.95, 0.05), rng)

    def draw(self, n_rows: int, shares: np.ndarray | None = None) -> np.ndarray:
        labels = self.rng.choice(
            len(self.means), n_rows, p=self.shares if shares is None else shares
        )
        return self.rng.random((n_rows, self.means.shape[1])) < self.means[labels]

    def log_conditionals(self, x: np.ndarray, known: Any = 1) -> np.ndarray:
        return (x * known) @ np.log(self.means.T) + ((1 - x) * known) @ np.log(1 - self.means.T)

    def log_likelihood(self, x: np.ndarray) -> np.ndarray:
        return logsumexp(self.log_conditionals(x), 1, self.shares)

    def posterior_means(self, x: np.ndarray, known: np.ndarray) -> np.ndarray:
        return softmax(self.log_conditionals(x, known) + np.log(self.shares), 1) @ self.means

    def total_variation(self, x: np.ndarray, y: np.ndarray) -> float:
        """Between the clusters' shares in two sets of rows."""

        def shares(rows: np.ndarray) -> np.ndarray:
            labels = (self.log_conditionals(rows) + np.log(self.shares)).argmax(axis=1)
            return np.bincount(labels, minlength=len(self.shares)) / len(rows)

        return abs(shares(x) - shares(y)).sum() / 2

    def log_z(self, model: Any, n_rows: int = 20_000) -> float:
        """By importance sampling from the clusters in equal shares, with no chain at all."""
        x = self.draw(n_rows, even := np.ones(len(self.shares)) / len(self.shares))
        log_weights = -model.free_energy(x) - logsumexp(self.log_conditionals(x), 1, even)
        return logsumexp(log_weights) - np.log(n_rows)
