"""The one rule that decides whether a column holds categories or binned values."""

import numpy as np
import pandas as pd

from complexcell.encoding.bins import BinnedColumn, EmpiricalBins
from complexcell.encoding.categories import CategoricalColumn
from complexcell.encoding.value_types import ORDERED_TYPES, count_values, get_value_type, to_numbers
from complexcell.errors import InputError

type Column = CategoricalColumn | BinnedColumn

MAX_LEVELS = 20  # distinct numbers or dates, in a column that counts as categories
MIN_ID_COUNT, MIN_ID_FRACTION = 50, 0.5


def infer_column(
    column: pd.Series, is_categorical: bool | None = None, weights: np.ndarray | None = None
) -> Column:
    """With `is_categorical=None`, the number of distinct values decides."""
    counts, value_type = count_values(column, weights), get_value_type(column)
    if value_type == "number" and np.isinf(to_numbers(counts.index, value_type)).any():
        raise InputError(f"Column {column.name!r} holds inf. Use NaN for a missing value.")
    if is_categorical is None:
        is_categorical = len(counts) <= MAX_LEVELS
    if value_type in ORDERED_TYPES and not is_categorical and len(counts):
        return EmpiricalBins.from_counts(counts, column.dtype)
    is_undeclared_text = value_type == "text" and not isinstance(column.dtype, pd.CategoricalDtype)
    if is_undeclared_text and is_high_cardinality(len(counts), counts.sum()):
        raise InputError(
            f"Column {column.name!r} looks like ids or free text: it has {len(counts):,} "
            f"distinct values in {counts.sum():,.0f} rows. Drop it, or make it the index."
        )
    return CategoricalColumn.from_counts(counts, column.dtype, column.name)


def is_high_cardinality(distinct_count: int, row_count: float) -> bool:
    """Whether a column of text repeats too little to hold categories."""
    return distinct_count >= max(MIN_ID_COUNT, MIN_ID_FRACTION * row_count)
