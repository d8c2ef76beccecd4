"""What a model knows of its table: the columns' names, and how their values map to units."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral

import numpy as np
import pandas as pd

from complexcell.encoding.bins import BinnedColumn
from complexcell.encoding.bits import encode_bits
from complexcell.encoding.categories import MISSING, UNKNOWN
from complexcell.encoding.columns import Column
from complexcell.encoding.inputs import Table, to_frame, to_numeric_matrix
from complexcell.encoding.value_types import Dtype
from complexcell.errors import InputError, warn
from complexcell.models.layer import Layer
from complexcell.models.rows import Rows, split_blocks

type ColumnValues = list[pd.Series] | list[np.ndarray]


@dataclass(frozen=True)
class Schema:
    """A table of bits. Its methods are the interface of every schema."""

    n_columns: int
    names: list[Hashable] | None = None  # if the training table was a frame
    dtypes: list[Dtype] | None = None

    @cached_property
    def layer(self) -> Layer:
        return Layer.from_bit_count(self.n_columns)

    @cached_property
    def labels(self) -> list[Hashable]:
        return list(range(self.n_columns)) if self.names is None else self.names

    @property
    def unit_names(self) -> list[str]:
        return [f"x{label}" if self.names is None else str(label) for label in self.labels]

    @property
    def modelled_indices(self) -> list[int]:
        """The columns that have units. A constant column needs none."""
        return list(range(self.n_columns))

    def encode(
        self,
        table: Table,
        threshold: float | None = None,
        ignore_unknown: bool = False,
        name: str = "X",
    ) -> Rows:
        return encode_bits(to_numeric_matrix(table), threshold, name)

    def decode(
        self, rows: Rows, rng: np.random.Generator, given: Mapping[int, object] | None = None
    ) -> Table:
        """Complete rows, in the training table's form. `given` has exact values by column index."""
        if self.names is None:
            return rows.to_numpy().astype(int)
        frame = pd.DataFrame(rows.to_numpy(), columns=self.names)
        return frame.astype(dict(zip(self.names, self.dtypes, strict=True)) if self.dtypes else int)

    def compute_log_fractions(self, table: Table) -> np.ndarray | float:
        """log P(values | states) for each row."""
        return 0

    def draw_values(self, rows: Rows, rng: np.random.Generator) -> ColumnValues:
        return list(rows.to_numpy().T)

    def predict_values(self, means: np.ndarray) -> tuple[ColumnValues, np.ndarray]:
        """Each column's point estimates from the units' means, and their probabilities."""
        return list((means > 0.5).T), np.maximum(means, 1 - means)

    def check_names(self, table: Table) -> None:
        """Columns are never matched by position against their names."""
        if not isinstance(table, pd.DataFrame):
            return
        actual, expected = list(map(str, table.columns)), list(map(str, self.labels))
        has_integer_names = all(isinstance(name, Integral) for name in table.columns)
        is_named = self.names is not None or has_integer_names or set(actual) == set(expected)
        if actual != expected and is_named:
            difference = _describe_difference(actual, expected)
            raise InputError(f"The feature names of X are not the model's. {difference}")

    def check_ranges(self, table: Table) -> None:
        """Warn about further training rows that the bins cannot represent."""


@dataclass(frozen=True)
class MixedSchema(Schema):
    """A table of categorical and binned columns."""

    columns: Sequence[Column] = ()

    @cached_property
    def modelled_indices(self) -> list[int]:
        return [index for index, column in enumerate(self.columns) if column.n_states > 1]

    @cached_property
    def layer(self) -> Layer:
        n_states = np.array([self.columns[i].n_states for i in self.modelled_indices], int)
        return Layer(np.where(n_states == 2, 1, n_states))

    @property
    def unit_names(self) -> list[str]:
        names = []
        for index in self.modelled_indices:
            states = self.columns[index].state_names
            unit_states = states[1:] if len(states) == 2 else states
            names += [f"{self.labels[index]} = {state}" for state in unit_states]
        return names

    def encode(
        self,
        table: Table,
        threshold: float | None = None,
        ignore_unknown: bool = False,
        name: str = "X",
    ) -> Rows:
        states = np.empty(table.shape, np.int16)
        for index, (column, values) in enumerate(self._pair_columns(table)):
            states[:, index] = column.encode(values)
            if not ignore_unknown and (is_unknown := states[:, index] == UNKNOWN).any():
                hint = "" if name == "given" else ' handle_unknown="ignore" treats it as missing.'
                raise InputError(
                    f"Column {self.labels[index]!r} of {name} holds "
                    f"{values[is_unknown].tolist()[0]!r}, which did not occur in training.{hint}"
                )
        return Rows.from_states(states[:, self.modelled_indices].clip(MISSING), self.layer)

    def decode(
        self, rows: Rows, rng: np.random.Generator, given: Mapping[int, object] | None = None
    ) -> Table:
        frame = pd.concat(self.draw_values(rows, rng), axis=1).set_axis(self.labels, axis=1)
        for index, value in (given or {}).items():
            column = self.columns[index]
            if isinstance(column, BinnedColumn) or column.is_pooled:  # a state has many values
                is_fraction = column.dtype.kind in "iu" and isinstance(value, float) and value % 1
                dtype = float if is_fraction else column.dtype
                frame.isetitem(index, pd.Series([value] * len(frame)).astype(dtype))
        return frame.to_numpy() if self.names is None else frame

    def compute_log_fractions(self, table: Table) -> np.ndarray | float:
        pairs = self._pair_columns(table)
        return sum(column.compute_log_fractions(values) for column, values in pairs)

    def draw_values(self, rows: Rows, rng: np.random.Generator) -> ColumnValues:
        states = np.zeros((len(rows), self.n_columns), np.int16)
        for block in split_blocks(len(rows), self.layer.n_units):
            states[block, self.modelled_indices] = self.layer.decode(rows[block].to_numpy())
        return [column.draw_values(states[:, i], rng) for i, column in enumerate(self.columns)]

    def predict_values(self, means: np.ndarray) -> tuple[ColumnValues, np.ndarray]:
        unit_groups = np.split(means, self.layer.starts[1:], axis=1)
        means_by_column = dict(zip(self.modelled_indices, unit_groups, strict=True))
        predictions = []
        for index, column in enumerate(self.columns):
            probabilities = means_by_column.get(index, np.ones((len(means), 1)))
            if column.n_states == 2:
                probabilities = np.c_[1 - probabilities, probabilities]
            predictions.append(column.predict_values(probabilities))
        values, value_probabilities = zip(*predictions, strict=True)
        return list(values), np.transpose(value_probabilities)

    def check_ranges(self, table: Table) -> None:
        for column, values in self._pair_columns(table):
            if isinstance(column, BinnedColumn) and len(outliers := column.find_outliers(values)):
                minima, maxima = column.bounds
                warn(
                    f"Column {values.name!r} has {len(outliers):,} values far outside the range "
                    f"of its bins, {minima.iloc[0]} to {maxima.iloc[-1]}, such as "
                    f"{outliers.iloc[0]}. They join the end bins. The first training call fixes "
                    "the bins, so give it rows that span the data."
                )

    def _pair_columns(self, table: Table) -> zip[tuple[Column, pd.Series]]:
        return zip(self.columns, (values for _, values in to_frame(table).items()), strict=True)


def find_column_index(column: Hashable, labels: list[Hashable], parameter: str) -> int:
    """By its name, or else by its index. `parameter` is the argument that refers to it."""
    if column in labels:
        return labels.index(column)
    if isinstance(column, Integral) and 0 <= int(column) < len(labels):
        return int(column)
    raise InputError(f"{parameter} names the column {column!r}, but there is no such column.")


def _describe_difference(actual: list[str], expected: list[str]) -> str:
    if absent := sorted(set(expected) - set(actual))[:5]:
        return f"It lacks {', '.join(absent)}."
    if extra := sorted(set(actual) - set(expected))[:5]:
        return f"It also has {', '.join(extra)}."
    return "They must be in the same order."
