"""Choosing the schema of a training table."""

from collections.abc import Hashable, Iterable

import numpy as np
import pandas as pd

from complexcell.encoding.columns import infer_column
from complexcell.encoding.inputs import Table, is_numeric_matrix, to_frame
from complexcell.encoding.schema import MixedSchema, Schema, find_column_index
from complexcell.encoding.value_types import get_value_type
from complexcell.errors import InputError

type CategoricalFeatures = str | Iterable[Hashable]

MAX_UNITS = 100_000


def infer_schema(
    table: Table,
    categorical_features: CategoricalFeatures = "from_dtype",
    threshold: float | None = None,
    weights: np.ndarray | None = None,
) -> Schema:
    """The first two options are the estimators'. `weights` must all be positive."""
    names, dtypes = None, None
    if isinstance(table, pd.DataFrame):
        names, dtypes = table.columns.tolist(), table.dtypes.tolist()
        if (is_duplicate := pd.Index(map(str, names)).duplicated()).any():
            raise InputError(f"Two columns are named {names[is_duplicate.argmax()]!r}.")
    is_default = isinstance(categorical_features, str) and categorical_features == "from_dtype"
    if threshold is not None:
        if not is_default:
            raise InputError(f"categorical_features requires threshold=None, got {threshold}.")
        return Schema(table.shape[1], names)
    if is_default and is_numeric_matrix(table):
        return Schema(table.shape[1])

    frame = to_frame(table)
    if is_default and all(_holds_bits(column) for _, column in frame.items()):
        return Schema(table.shape[1], names, dtypes)
    flags = _resolve_categorical_flags(categorical_features, frame.columns.tolist())
    if weights is not None and (weights % 1).any():  # they are relative, and count no rows
        weights = weights / weights.mean()
    pairs = zip(frame.items(), flags, strict=True)
    columns = [infer_column(column, flag, weights) for (_, column), flag in pairs]
    schema = MixedSchema(len(columns), names, columns=columns)
    if not schema.modelled_indices:
        raise InputError(
            "No column of X holds two different values, so there is nothing to learn "
            f"(n_samples={len(frame)})."
        )
    if schema.layer.n_units > MAX_UNITS:
        raise InputError(
            f"The columns have {schema.layer.n_units:,} states in all. The limit is {MAX_UNITS:,}."
        )
    return schema


def _holds_bits(column: pd.Series) -> bool:
    if get_value_type(column) not in ("number", "boolean"):
        return False
    return all(pd.isna(value) or value in (0, 1) for value in column.unique())


def _resolve_categorical_flags(
    categorical_features: CategoricalFeatures, labels: list[Hashable]
) -> list[bool | None]:
    """For each column, whether its numbers are categories. None leaves that to its values."""
    if isinstance(categorical_features, str) and categorical_features in ("from_dtype", "all"):
        return [True if categorical_features == "all" else None] * len(labels)
    if isinstance(categorical_features, str) or not isinstance(categorical_features, Iterable):
        raise InputError(
            'categorical_features must be "from_dtype", "all" or a list, got '
            f"{categorical_features!r}."
        )
    entries = list(categorical_features)
    if entries and all(isinstance(entry, bool | np.bool_) for entry in entries):
        if len(entries) != len(labels):
            raise InputError(
                f"categorical_features has {len(entries)} flags, but X has {len(labels)} columns."
            )
        return list(map(bool, entries))
    indices = {find_column_index(entry, labels, "categorical_features") for entry in entries}
    return [index in indices for index in range(len(labels))]


def get_categorical_features(frame: pd.DataFrame | None) -> str | list[bool]:
    """For a frame from the reader, whose dtypes are final. None stands for a table of bits."""
    if frame is None:
        return "from_dtype"
    return [isinstance(dtype, pd.CategoricalDtype) for dtype in frame.dtypes]
