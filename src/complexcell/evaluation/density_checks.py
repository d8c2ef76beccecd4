"""Whether new samples resemble held-out rows, without copying the training rows."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from sklearn.decomposition import PCA

from complexcell.evaluation.distances import distances
from complexcell.files import StrPath, load_arrays, save_arrays
from complexcell.models.rows import Rows

MAX_ROWS = 10_000  # for the statistics of pairs
MAX_PAIRED_COLUMNS = 1_000
MAX_POINTS = 1_000  # rows that are projected, and searched for among the training rows
MAX_PCA_CELLS = 10_000_000


@dataclass(frozen=True)
class Statistics:
    """Of a set of rows. Sets that are measured against the same data are comparable."""

    means: np.ndarray  # of each unit
    covariances: np.ndarray  # of pairs of units, from different columns
    correlations: np.ndarray
    projections: np.ndarray  # of some rows, on the training set's first two principal components
    distances: np.ndarray  # from those rows to the nearest training row, in columns that differ
    counts: np.ndarray  # of each row's 1s, or of its categories that are not the commonest

    @classmethod
    def of(cls, rows: Rows, train: Rows) -> Self:
        some, points, layer = _spread(rows, MAX_ROWS), _spread(rows, MAX_POINTS), rows.layer
        units, means = _paired_units(rows.n_units), rows.marginals.compute_means(1e-9)
        known = some.get_observed_mask()[:, units].astype(np.float32)
        paired = (some.to_numpy()[:, units] - means[units].astype(np.float32)) * known
        n_known = len(some) if rows.observed is None else (known.T @ known).clip(1)
        covariances = paired.T @ paired / n_known
        deviations = np.sqrt(covariances.diagonal()).clip(1e-6)
        columns = layer.expand_to_units(np.arange(len(layer.sizes)))[units]
        pairs = columns[:, None] < columns
        nearest = np.min([block.min(axis=1) for block in distances(points, train)], axis=0)
        return cls(
            means,
            covariances[pairs],
            (covariances / np.outer(deviations, deviations))[pairs],
            _project(points, train),
            nearest.round().astype(int),
            _counts(some, train),
        )

    @classmethod
    def load(cls, path: StrPath) -> Self:
        return cls(**load_arrays(path))

    def save(self, path: StrPath) -> None:
        save_arrays(path, **vars(self))

    def against(self, held_out: Statistics) -> dict[str, float]:
        size = max(self.counts.max(), held_out.counts.max()) + 1
        ours, theirs = (
            np.bincount(s.counts, minlength=size) / len(s.counts) for s in (self, held_out)
        )
        return {
            "means_r": pearson(self.means, held_out.means),
            "covariances_r": pearson(self.covariances, held_out.covariances),
            "correlations_r": pearson(self.correlations, held_out.correlations),
            "counts_gap": float(abs((ours - theirs).cumsum()).max()),
            "median_distance": float(np.median(self.distances)),
            "copied_share": float(np.mean(self.distances == 0)),
        }


def pearson(first: np.ndarray, second: np.ndarray) -> float:
    if len(first) < 2 or not (first.std() and second.std()):
        return np.nan
    return float(np.corrcoef(first, second)[0, 1])


def _spread(rows: Rows, limit: int) -> Rows:
    """Rows from all over, since a file may be sorted."""
    return rows[np.linspace(0, len(rows) - 1, min(len(rows), limit), dtype=int)]


def _paired_units(n_units: int) -> np.ndarray:
    return np.sort(np.random.default_rng(0).permutation(n_units)[:MAX_PAIRED_COLUMNS])


def _counts(rows: Rows, train: Rows) -> np.ndarray:
    """A row's known columns stand for all."""
    layer, is_known = rows.layer, ~rows.get_missing_mask()
    modes = np.where(layer.is_bit, 0, layer.find_modes(train.marginals.compute_means()))
    n_unusual = np.sum(layer.decode(rows.to_numpy()) != modes, axis=1, where=is_known)
    return np.rint(n_unusual * len(modes) / is_known.sum(axis=1).clip(1)).astype(int)


def _project(points: Rows, train: Rows) -> np.ndarray:
    def filled(rows: Rows) -> np.ndarray:
        return np.where(
            rows.get_observed_mask(),
            rows.to_numpy(),
            train.marginals.compute_means().astype(np.float32),
        )

    x = filled(_spread(train, max(100, MAX_PCA_CELLS // train.n_units)))
    pca = PCA(min(2, *x.shape), svd_solver="randomized", random_state=0).fit(x)
    return np.pad(pca.transform(filled(points)), [(0, 0), (0, 2 - pca.n_components_)])
