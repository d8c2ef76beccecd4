"""Rows as the models take them: units packed into 64-bit packed, or probabilities as they came."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from complexcell.backends.matrices import CERTAIN
from complexcell.backends.state import pack, unpack
from complexcell.models.layer import Layer

BLOCK_ELEMENTS = 2**17  # worked on at a time, which bounds memory and stays in the cache


@dataclass(frozen=True)
class Marginals:
    """How often each unit is on, among the rows in which its column is observed."""

    layer: Layer
    counts: np.ndarray
    totals: np.ndarray
    n_rows: int

    def __add__(self, other: Self) -> Marginals:
        counts, totals = self.counts + other.counts, self.totals + other.totals
        return Marginals(self.layer, counts, totals, self.n_rows + other.n_rows)

    def compute_means(self, prior: float = 1) -> np.ndarray:
        """Each state counts `prior` more rows, for the sake of those that no row has."""
        return (self.counts + prior) / (
            self.totals + prior * self.layer.expand_to_units(self.layer.n_states)
        )

    @property
    def mean_active_count(self) -> float:
        """The number of units that are on in an average row."""
        return float(np.sum(self.counts / np.maximum(self.totals, 1e-9)))

    @property
    def variance(self) -> float:
        """Summed over the units."""
        return float(np.sum((means := self.compute_means(prior=0.5)) * (1 - means)))

    @property
    def logits(self) -> np.ndarray:
        return self.layer.compute_logits(self.compute_means())

    def compute_log_likelihood(self, x: np.ndarray) -> np.ndarray:
        """Of each complete row, if the columns were independent."""
        return x @ self.logits - self.layer.compute_log_normalizers(self.logits).sum()


@dataclass(frozen=True)
class Rows:
    values: np.ndarray | csr_array  # packed bits, or real numbers. 0 where a cell is missing
    layer: Layer
    is_binary: bool = True
    observed: np.ndarray | None = None  # packed bits, for each unit. None if all are observed
    weights: np.ndarray | None = None

    @classmethod
    def from_array(cls, x: np.ndarray, layer: Layer | None = None) -> Self:
        """From complete rows of units."""
        return cls(pack(x), layer or Layer.from_bit_count(x.shape[1]))

    @classmethod
    def from_states(cls, states: np.ndarray, layer: Layer) -> Self:
        """From each column's state, or -1 where it is missing."""
        parts = [states[block] for block in split_blocks(len(states), layer.n_units)]
        values = np.concatenate([pack(layer.encode(part)) for part in parts])
        if states.min(initial=0) >= 0:
            return cls(values, layer)
        observed = np.concatenate([pack(layer.expand_to_units(part >= 0)) for part in parts])
        return cls(values, layer, observed=observed)

    @property
    def n_units(self) -> int:
        return self.layer.n_units

    def __len__(self) -> int:
        return self.values.shape[0]

    def __getitem__(self, rows: slice | np.ndarray) -> Self:
        observed, weights = (None if a is None else a[rows] for a in (self.observed, self.weights))
        return replace(self, values=self.values[rows], observed=observed, weights=weights)

    def get_stored(self, rows: slice = slice(None)) -> np.ndarray:
        """As a device takes them."""
        return to_dense(self.values[rows])

    def to_numpy(self) -> np.ndarray:
        return unpack(self.values, self.n_units) if self.is_binary else self.get_stored()

    def get_observed_mask(self) -> np.ndarray:
        """For each unit."""
        if self.observed is None:
            return np.ones((len(self), self.n_units), bool)
        return unpack(self.observed, self.n_units).view(bool)

    def get_missing_mask(self) -> np.ndarray:
        """For each column."""
        return ~self.get_observed_mask()[:, self.layer.starts]

    def compute_evidence(self, strength: float = CERTAIN) -> np.ndarray:
        """What the observed columns add to each unit's logit."""
        return (
            np.where(self.to_numpy(), strength, -strength).astype(np.float32)
            * self.get_observed_mask()
        )

    def complete_independently(self, logits: np.ndarray, rng: np.random.Generator) -> Rows:
        """Complete bits, with the missing cells drawn as if the columns were independent."""
        packed = (bits := self.binarize(rng)).values
        if self.observed is not None:
            shapes = (
                bits[block].to_numpy().shape for block in split_blocks(len(self), self.n_units)
            )
            draws = [pack(self.layer.draw(np.broadcast_to(logits, shape), rng)) for shape in shapes]
            packed = packed | np.concatenate(draws) & ~self.observed
        return Rows(packed, self.layer)

    def subsample(self, n_rows: int) -> Rows:
        """The same few rows of bits every time, spread over the data by its weights."""
        rng, n_rows = np.random.default_rng(0), min(len(self), n_rows)
        if self.weights is None:
            selected = self[rng.choice(len(self), n_rows, replace=False)]
        else:
            selected = replace(
                self[rng.permutation(resample(self.weights, n_rows, rng))], weights=None
            )
        return selected.binarize(rng)

    def draw_spaced_indices(self, n_rows: int, rng: np.random.Generator) -> np.ndarray:
        """The index of one row from each of `n_rows` consecutive ranges of equal weight."""
        if self.weights is None:
            return ((np.arange(n_rows) + rng.random()) * len(self) / n_rows).astype(int)
        return resample(self.weights, n_rows, rng)

    def draw_representatives(self, n_rows: int) -> Rows:
        """Like `subsample`, but that random, incomplete or weighted rows may be repeated."""
        is_exact = self.is_binary and self.observed is None and self.weights is None
        n_copies = 1 if is_exact else max(n_rows // len(self), 1)
        return (self[np.arange(len(self)).repeat(n_copies)] if n_copies > 1 else self).subsample(
            n_rows
        )

    def binarize(self, rng: np.random.Generator) -> Rows:
        """A draw, if they are probabilities."""
        if self.is_binary:
            return self
        parts = (self[block].to_numpy() for block in split_blocks(len(self), self.n_units))
        packed = np.concatenate([pack(rng.random(x.shape, np.float32) < x) for x in parts])
        return replace(self, values=packed, is_binary=True)

    def sort(self) -> Rows:
        """So that nothing depends on the order in which they came."""
        keys = [packed for packed in (self.observed, self.values) if packed is not None]
        return self[np.lexsort(np.hstack(keys).T)] if self.is_binary else self

    @cached_property
    def marginals(self) -> Marginals:
        """Rows of unequal weight count as the fewer equal ones that would be as precise."""
        weights = np.ones(len(self)) if self.weights is None else self.weights
        weights = weights * (weights.sum() / np.square(weights).sum())
        counts, totals = np.zeros((2, self.n_units))
        for block in split_blocks(len(self), self.n_units):
            part, part_weights = self[block], weights[block]
            counts += np.einsum("r,ri->i", part_weights, part.to_numpy())
            if self.observed is None:
                totals += part_weights.sum()
            else:
                totals += np.einsum("r,ri->i", part_weights, part.get_observed_mask())
        return Marginals(self.layer, counts, totals, round(weights.sum()))


def resample(weights: np.ndarray, n: int, rng: np.random.Generator) -> np.ndarray:
    """Systematic resampling: each index comes as often as its weight demands, to within one."""
    edges = weights.cumsum(dtype=float)
    return edges[:-1].searchsorted((np.arange(n) + rng.random()) * (edges[-1] / n), "right")


def to_dense(x: np.ndarray | csr_array) -> np.ndarray:
    return x if isinstance(x, np.ndarray) else x.toarray()


def split_blocks(n_rows: int, width: int) -> Iterator[slice]:
    size = max(BLOCK_ELEMENTS // max(width, 1), 32)
    return (slice(start, start + size) for start in range(0, n_rows, size))
