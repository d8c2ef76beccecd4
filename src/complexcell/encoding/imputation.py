"""Writing imputed values into a table's missing cells, and leaving all other cells unchanged."""

from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd

from complexcell.encoding.inputs import Table
from complexcell.models.rows import to_dense


def fill_missing(
    table: Table, imputed_columns: Sequence[pd.Series | np.ndarray], names: list[Hashable] | None
) -> Table:
    """`imputed_columns` has a value for every cell. With `names`, an array becomes a frame."""
    if isinstance(table, pd.DataFrame):
        frame = table.copy()
    elif names is not None:
        frame = pd.DataFrame(to_dense(table), columns=names)
    else:
        matrix = np.array(to_dense(table))
        for column, values in zip(matrix.T, imputed_columns, strict=True):
            is_missing = pd.isna(column)
            column[is_missing] = np.asarray(values)[is_missing]
        return matrix
    missing_mask = frame.isna().to_numpy()
    for index in np.flatnonzero(missing_mask.any(axis=0)).tolist():
        values = pd.Series(imputed_columns[index])
        frame.isetitem(index, fill_column(frame.iloc[:, index], missing_mask[:, index], values))
    return frame


def fill_column(column: pd.Series, is_missing: np.ndarray, values: pd.Series) -> pd.Series:
    """The result has the dtype of `column`, if that can hold `values`."""
    if values.dtype == bool and column.dtype.kind in "iuf":
        values = values.astype(column.dtype)
    if is_missing.all() and column.dtype in (float, object):  # pandas' defaults for no value
        return values.set_axis(column.index)
    try:
        filled = column.copy()
        filled.iloc[is_missing] = values[is_missing].to_numpy(object).tolist()
    except TypeError:
        filled = column.astype(object)
        filled.iloc[is_missing] = values[is_missing].to_numpy(object)
    return filled
