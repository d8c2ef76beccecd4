"""The visible layer: which units stand for which column, and all that follows from that.

A column of three states or more has a unit for each, of which exactly one is on. A bit has one
unit, and its other state has none. A *logit* is a unit's log-weight, were the columns independent.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from complexcell.backends.matrices import Bits, Indices, Reals
from complexcell.backends.program import Program
from complexcell.backends.state import State


@dataclass(frozen=True, eq=False)
class Layer:
    """On the host. Arrays have the units, or the columns, along their last axis."""

    sizes: np.ndarray  # each column's number of units

    @classmethod
    def from_bit_count(cls, n_columns: int) -> Self:
        return cls(np.ones(n_columns, int))

    @cached_property
    def n_units(self) -> int:
        return int(self.sizes.sum())

    @property
    def is_binary(self) -> bool:
        return self.n_units == len(self.sizes)

    @cached_property
    def starts(self) -> np.ndarray:
        return self.sizes.cumsum() - self.sizes

    @cached_property
    def is_bit(self) -> np.ndarray:
        return self.sizes == 1

    @property
    def n_states(self) -> np.ndarray:
        return self.sizes + self.is_bit

    def expand_to_units(self, values: np.ndarray) -> np.ndarray:
        """A column's value, for each of its units."""
        return values if self.is_binary else np.repeat(values, self.sizes, axis=-1)

    def reduce_to_columns(self, values: np.ndarray, reduce: np.ufunc = np.add) -> np.ndarray:
        return values if self.is_binary else reduce.reduceat(values, self.starts, axis=-1)

    def encode(self, states: np.ndarray) -> np.ndarray:
        """From each column's state to the units. A missing cell, -1, leaves them all off."""
        return self.expand_to_units(states) == self._unit_states.astype(states.dtype)

    def decode(self, x: np.ndarray) -> np.ndarray:
        return self.reduce_to_columns(x * self._unit_states)

    def find_modes(self, means: np.ndarray) -> np.ndarray:
        """Each column's state of most probability."""
        return self.decode(self._select_max(means - 0.5 * self.expand_to_units(self.is_bit)))

    def compute_log_normalizers(self, logits: np.ndarray) -> np.ndarray:
        maxima = self.reduce_to_columns(logits, np.maximum)
        maxima = np.where(self.is_bit, np.maximum(maxima, 0), maxima)
        sums = self.reduce_to_columns(np.exp(logits - self.expand_to_units(maxima)))
        return maxima + np.log(sums + np.exp(-maxima, where=self.is_bit, out=np.zeros_like(maxima)))

    def compute_means(self, logits: np.ndarray) -> np.ndarray:
        return np.exp(logits - self.expand_to_units(self.compute_log_normalizers(logits)))

    def compute_logits(self, means: np.ndarray) -> np.ndarray:
        """The inverse of `compute_means`."""
        return np.log(means / np.where(self.expand_to_units(self.is_bit), 1 - means, 1))

    def draw(self, logits: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        p = rng.random(logits.shape).clip(1e-300)
        return self._select_max(
            logits - np.log(np.where(self.expand_to_units(self.is_bit), p / (1 - p), -np.log(p)))
        )

    def upload(self, state: State, name: str = "visible") -> Units:
        ends = self.expand_to_units(np.array([self.starts, self.starts + self.sizes]))
        spans = state.indices(f"{name} spans", ends)
        if self.is_binary:
            return Units(spans)
        is_bit = state.bits(f"{name} bits", (1, self.n_units), self.expand_to_units(self.is_bit))
        return Units(spans, is_bit)

    @cached_property
    def _unit_states(self) -> np.ndarray:
        return np.arange(self.n_units) - self.expand_to_units(self.starts - self.is_bit)

    def _select_max(self, scores: np.ndarray) -> np.ndarray:
        """The first unit of each column that has its highest score. A bit must beat 0."""
        if self.is_binary:
            return scores > 0
        is_max = scores == self.expand_to_units(self.reduce_to_columns(scores, np.maximum))
        states = self.reduce_to_columns(
            np.where(is_max, self._unit_states, self.n_units), np.minimum
        )
        return self.encode(states) & (~self.expand_to_units(self.is_bit) | (scores > 0))


@dataclass(frozen=True)
class Units:
    """A layer on a device. One of nothing but bits has kernels of its own, which are faster."""

    spans: Indices
    is_bit: Bits | None = None  # None if they all are

    def draw(self, p: Program, inputs: Reals, bias: Reals) -> Bits:
        """Every column at once, with the logits `inputs + bias`."""
        if not self.is_bit:
            return p.draw_logistic(inputs, bias)
        return p.argmax(p.perturb(inputs, bias, self.is_bit), self.spans)

    def sweep(
        self, p: Program, x: Bits, c: Reals, weights: Reals, alpha: Reals, reverse: bool = False
    ) -> Bits:
        """Each column in turn, under P(x) ~ exp(alpha.x + c.u^2), where u = x weights."""
        u, transposed = p.product(x, weights), p.transpose(weights)
        squares = p.product(c, p.multiply(transposed, transposed))
        if not self.is_bit:
            return p.sweep(x, u, c, squares, weights, alpha, reverse)
        scores = p.perturb(squares, alpha, self.is_bit)
        return p.sweep_categories(x, u, c, scores, weights, self.spans, reverse)
