"""A column of numbers, dates or durations, with a state for each of some ordered bins."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from complexcell.encoding.categories import MISSING
from complexcell.encoding.value_types import (
    Dtype,
    ValueType,
    get_value_type,
    has_time_zone,
    to_numbers,
)
from complexcell.errors import InputError

N_BINS = 10
COMMON_FRACTION = 0.1  # of the rows, from which a value gets a bin of its own
MAX_VALUES_PER_BIN = 256


class BinnedColumn(ABC):
    """A subclass supplies the distribution of the values within each bin."""

    dtype: Dtype

    @property
    @abstractmethod
    def n_states(self) -> int: ...

    @abstractmethod
    def get_quantiles(self, states: np.ndarray, levels: np.ndarray) -> pd.Series:
        """The value at each level, from 0 to 1, within the corresponding bin."""

    @cached_property
    def bounds(self) -> tuple[pd.Series, pd.Series]:
        """The minimum and the maximum of each bin."""
        states = np.arange(self.n_states)
        return (
            self.get_quantiles(states, np.zeros(self.n_states)),
            self.get_quantiles(states, np.ones(self.n_states)),
        )

    @cached_property
    def value_type(self) -> ValueType:
        return get_value_type(self.bounds[0])

    @property
    def state_names(self) -> list[str]:
        pairs = zip(*self.bounds, strict=True)
        return [f"{low} to {high}" if low != high else f"{low}" for low, high in pairs]

    def encode(self, column: pd.Series) -> np.ndarray:
        numbers, (minima, maxima) = self._to_numbers(column), self._numeric_bounds
        states = (maxima[:-1] / 2 + minima[1:] / 2).searchsorted(numbers)
        return np.where(np.isnan(numbers), MISSING, states)

    def find_outliers(self, column: pd.Series) -> pd.Series:
        """The values that exceed the range of the bins by more than half of its length."""
        numbers, (minima, maxima) = self._to_numbers(column), self._numeric_bounds
        margin = (maxima[-1] - minima[0]) / 2
        return column[(numbers < minima[0] - margin) | (numbers > maxima[-1] + margin)]

    def compute_log_fractions(self, column: pd.Series) -> float:
        """The likelihood of a value is defined as that of its bin."""
        return 0

    def draw_values(self, states: np.ndarray, rng: np.random.Generator) -> pd.Series:
        return self.get_quantiles(states, rng.random(len(states)))

    def predict_values(self, probabilities: np.ndarray) -> tuple[pd.Series, np.ndarray]:
        """The median for each row of state probabilities, and the probability of its bin."""
        mass_below = probabilities.cumsum(axis=1) - probabilities
        rows, states = np.arange(len(probabilities)), (mass_below <= 0.5).sum(axis=1) - 1
        bin_probabilities = probabilities[rows, states]
        levels = (0.5 - mass_below[rows, states]) / bin_probabilities.clip(1e-12)
        return self.get_quantiles(states, levels.clip(0, 1)), bin_probabilities

    @cached_property
    def _numeric_bounds(self) -> list[np.ndarray]:
        return [to_numbers(bound, self.value_type) for bound in self.bounds]

    def _to_numbers(self, column: pd.Series) -> np.ndarray:
        try:
            numbers = to_numbers(column, self.value_type)
            has_dates = self.value_type == "date" and column.notna().any()
            if has_dates and has_time_zone(column) != has_time_zone(self.bounds[0]):
                raise ValueError("only one of the two has a time zone")
        except (TypeError, ValueError) as error:
            raise InputError(
                f"Column {column.name!r} must hold {self.dtype} values: {error}."
            ) from None
        return numbers


@dataclass(frozen=True)
class EmpiricalBins(BinnedColumn):
    """Each bin holds observed values, so that no other value is ever imputed or sampled."""

    values: pd.Index  # sorted
    weights: np.ndarray
    start_indices: np.ndarray  # of each bin in `values`
    dtype: Dtype

    @classmethod
    def from_counts(cls, counts: pd.Series, dtype: Dtype) -> Self:
        weights = counts.to_numpy()
        is_common = weights >= COMMON_FRACTION * weights.sum()
        rare_weights = weights * ~is_common
        midpoints = rare_weights.cumsum() - rare_weights / 2
        bin_numbers = midpoints * N_BINS // (rare_weights.sum() or 1)
        starts_bin = (np.diff(bin_numbers) > 0) | is_common[1:] | is_common[:-1]
        bins = np.split(np.arange(len(weights)), np.flatnonzero(starts_bin) + 1)

        subsamples = [_subsample_bin(indices, weights[indices]) for indices in bins]
        kept_indices, kept_weights = map(np.concatenate, zip(*subsamples, strict=True))
        start_indices = kept_indices.searchsorted([indices[0] for indices in bins])
        return cls(counts.index[kept_indices], kept_weights, start_indices, dtype)

    @property
    def n_states(self) -> int:
        return len(self.start_indices)

    def get_quantiles(self, states: np.ndarray, levels: np.ndarray) -> pd.Series:
        starts = self.start_indices[states]
        stops = np.r_[self.start_indices[1:], len(self.values)][states]
        cumulative_weights = np.r_[0, self.weights.cumsum()]
        lows, highs = cumulative_weights[starts], cumulative_weights[stops]
        indices = cumulative_weights.searchsorted(lows + levels * (highs - lows), "right") - 1
        return pd.Series(self.values.take(indices.clip(starts, stops - 1)), dtype=self.dtype)


@dataclass(frozen=True)
class InterpolatedBins(BinnedColumn):
    """The bins of model files of format 3, which store quantiles and no observed values."""

    quantiles: np.ndarray  # a row for each bin, at even levels. Times are in days
    dtype: Dtype
    decimals: int | None  # to which all the training values were rounded

    @property
    def n_states(self) -> int:
        return len(self.quantiles)

    def get_quantiles(self, states: np.ndarray, levels: np.ndarray) -> pd.Series:
        interval_count = self.quantiles.shape[1] - 1
        positions = levels * interval_count
        indices = positions.astype(int).clip(max=interval_count - 1)
        lows, highs = self.quantiles[states, indices], self.quantiles[states, indices + 1]
        values = pd.Series(lows + (positions - indices) * (highs - lows))
        if self.decimals is not None:
            values = values.round(self.decimals)
        if self.dtype.kind in "mM":
            values = pd.to_timedelta(values, "D").dt.round("ms")
        if self.dtype.kind == "M":
            values = pd.Timestamp(0, unit="s", tz=getattr(self.dtype, "tz", None)) + values
        return values.astype(self.dtype)


def _subsample_bin(indices: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Evenly spaced quantiles, each with the weight of the values that are nearest in rank."""
    if len(indices) <= MAX_VALUES_PER_BIN:
        return indices, weights
    cumulative_weights = weights.cumsum()
    targets = np.linspace(0, cumulative_weights[-1], MAX_VALUES_PER_BIN)
    kept = np.unique(cumulative_weights.searchsorted(targets))
    group_starts = np.r_[0, (kept[:-1] + kept[1:]) // 2 + 1]
    return indices[kept], np.add.reduceat(weights, group_starts)
