"""A prepared dataset, in the forms that models and baselines take."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
lazy import pandas as pd

from complexcell.data.data_format import DataFormat
from complexcell.data.dataset import Dataset
from complexcell.files import StrPath, load_arrays
lazy from complexcell.encoding.inputs import Table
lazy from complexcell.encoding.schema import Schema
lazy from complexcell.encoding.schema_inference import get_categorical_features, infer_schema
lazy from complexcell.encoding.serialization import deserialize_frame, serialize_frame
lazy from complexcell.models.rows import Rows, resample


@dataclass(frozen=True)
class Examples:
    data: Dataset  # of bits. For a frame these are its units, which are all off in a missing cell
    data_format: DataFormat
    frame: pd.DataFrame | None = None  # of a table that is more than bits
    frame_rows: Dataset | None = None  # each split's indices into the frame
    frame_weights: np.ndarray | None = None

    @classmethod
    def from_frame(
        cls, frame: pd.DataFrame, rows: Dataset, weights: np.ndarray | None, data_format: DataFormat
    ) -> Self:
        examples = cls(rows, data_format, frame, rows, weights)
        x_train, x_test = (examples.encode(x).to_numpy() for x in (examples.train, examples.test))
        data_format = replace(data_format, unit_names=examples.schema.unit_names)
        return cls(rows._replace(x_train=x_train, x_test=x_test), data_format, frame, rows, weights)

    @classmethod
    def load(cls, path: StrPath) -> Self:
        arrays, data_format = (
            load_arrays(path),
            DataFormat.load(Path(path).with_name("columns.json")),
        )
        data = Dataset(*(arrays[name] for name in Dataset._fields))
        if "frame" not in arrays:
            return cls(data, data_format)
        frame = deserialize_frame(arrays).set_axis(data_format.labels, axis=1)
        rows = data._replace(x_train=arrays["rows_train"], x_test=arrays["rows_test"])
        return cls(data, data_format, frame, rows, arrays.get("weights"))

    def save(self, path: StrPath) -> None:
        arrays = {} if self.frame_weights is None else {"weights": self.frame_weights}
        if self.frame is not None and self.frame_rows:
            arrays |= serialize_frame(self.frame)
            arrays |= {"rows_train": self.frame_rows.x_train, "rows_test": self.frame_rows.x_test}
        self.data.save(path, **arrays)

    def validation(self) -> Self:
        frame_rows = self.frame_rows and self.frame_rows.validation()
        return replace(self, data=self.data.validation(), frame_rows=frame_rows)

    def select(self, train: np.ndarray | slice, test: np.ndarray | slice) -> Self:
        frame_rows = self.frame_rows and self.frame_rows.select(train, test)
        return replace(self, data=self.data.select(train, test), frame_rows=frame_rows)

    @cached_property
    def train(self) -> Table:
        return self._build_table((self.frame_rows or self.data).x_train)

    @cached_property
    def test(self) -> Table:
        x_test = (self.frame_rows or self.data).x_test
        return x_test if self.data.x_train.dtype.kind == "f" else self._build_table(x_test)

    @property
    def weights(self) -> np.ndarray | None:
        """Of the training rows."""
        if self.frame_weights is None or not self.frame_rows:
            return None
        return self.frame_weights[self.frame_rows.x_train]

    @property
    def categorical_features(self) -> str | list[bool]:
        return get_categorical_features(self.frame)

    def resample_by_weight(self) -> Self:
        """With each row as often as its weight demands, for whatever cannot take weights."""
        if self.frame_weights is None or not self.frame_rows:
            return self
        weights = (self.frame_weights[rows] for rows in self.frame_rows[::2])
        return self.select(*(resample(w, len(w), np.random.default_rng(0)) for w in weights))

    @cached_property
    def schema(self) -> Schema:
        """As a model that is fitted to `train` has it."""
        if (weights := self.weights) is None:
            return infer_schema(self.train, self.categorical_features)
        return infer_schema(
            self.train[weights > 0], self.categorical_features, None, weights[weights > 0]
        )

    def encode(self, table: Table) -> Rows:
        return self.schema.encode(table)

    def training_rows(self) -> Rows:
        """Each as often as its weight demands."""
        return self.encode(self.resample_by_weight().train)

    def _build_table(self, x: np.ndarray) -> Table:
        if self.frame is None:
            return self.data_format.name_bits(x)
        return self.frame.take(x).reset_index(drop=True)
