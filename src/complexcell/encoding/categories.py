"""A column of categories, with a state for each."""

import datetime
from collections.abc import Hashable
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from complexcell.encoding.value_types import Dtype
from complexcell.errors import warn

MAX_STATES = 200  # beyond this count, the rarest categories share the last state
MISSING, UNKNOWN = -1, -2  # in place of a state


@dataclass(frozen=True)
class CategoricalColumn:
    values: pd.Index
    dtype: Dtype
    pooled_fractions: np.ndarray  # of the values that share the last state, if several do

    @classmethod
    def from_counts(cls, counts: pd.Series, dtype: Dtype, name: Hashable) -> Self:
        if len(counts) <= MAX_STATES:
            return cls(counts.index, dtype, np.ones(0))
        warn(
            f"Column {name!r} has {len(counts):,} categories. All but the {MAX_STATES - 1} most "
            "frequent are pooled, so the model distinguishes those only by their frequencies."
        )
        counts = counts.sort_values(ascending=False, kind="stable")
        pooled_counts = counts.to_numpy()[MAX_STATES - 1 :] + 0.5
        return cls(counts.index, dtype, pooled_counts / pooled_counts.sum())

    @property
    def is_pooled(self) -> bool:
        return len(self.pooled_fractions) > 0

    @property
    def n_states(self) -> int:
        return len(self.values) - max(len(self.pooled_fractions) - 1, 0)

    @property
    def state_names(self) -> list[str]:
        names = [str(value) for value in self.values[: self.n_states]]
        return [*names[:-1], "(others)"] if self.is_pooled else names

    def find_index(self, value: Hashable) -> int:
        """The index of `value` in `values`, or UNKNOWN."""
        return self._indices.get(normalize_value(value), UNKNOWN)

    def encode(self, column: pd.Series) -> np.ndarray:
        indices = self._find_indices(column)
        return np.minimum(indices, self.n_states - 1)

    def compute_log_fractions(self, column: pd.Series) -> np.ndarray | float:
        """log P(value | its state) for each cell."""
        if not self.is_pooled:
            return 0
        pool_indices = self._find_indices(column) - (self.n_states - 1)
        return np.where(pool_indices >= 0, np.log(self.pooled_fractions)[pool_indices.clip(0)], 0)

    def draw_values(self, states: np.ndarray, rng: np.random.Generator) -> pd.Series:
        indices = states.astype(int)
        if self.is_pooled:
            offsets = rng.choice(len(self.pooled_fractions), len(states), p=self.pooled_fractions)
            indices += offsets * (states == self.n_states - 1)
        return self._take_values(indices)

    def predict_values(self, probabilities: np.ndarray) -> tuple[pd.Series, np.ndarray]:
        """The most probable value for each row of state probabilities, and its probability."""
        if self.is_pooled:
            top_fractions = np.r_[np.ones(self.n_states - 1), self.pooled_fractions[0]]
            probabilities = probabilities * top_fractions
        return self._take_values(probabilities.argmax(axis=1)), probabilities.max(axis=1)

    @cached_property
    def _indices(self) -> dict[Hashable, int]:
        # Keyed by objects, so that True, 1 and 1.0 are one category in any dtype.
        return {normalize_value(value): index for index, value in enumerate(self.values)}

    def _find_indices(self, column: pd.Series) -> np.ndarray:
        codes, distinct_values = pd.factorize(column)
        return np.array([*map(self.find_index, distinct_values), MISSING])[codes]

    def _take_values(self, indices: np.ndarray) -> pd.Series:
        if not len(self.values):
            return pd.Series(np.full(len(indices), np.nan)).astype(self.dtype)
        return pd.Series(self.values.take(indices), dtype=self.dtype)


def normalize_value(value: Hashable) -> Hashable:
    """A date or a decimal does not compare equal to the timestamp or the float of its value."""
    if type(value) is datetime.date:
        return pd.Timestamp(value)
    return float(value) if isinstance(value, Decimal) else value
