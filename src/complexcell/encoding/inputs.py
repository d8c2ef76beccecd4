"""Conversions between the forms in which users pass a table."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.sparse import csr_array
from sklearn.utils.validation import check_array

from complexcell.errors import InputError
from complexcell.models.rows import to_dense

type Matrix = np.ndarray | csr_array
type Table = pd.DataFrame | Matrix


def to_table(X: Table | ArrayLike) -> Table:
    """A frame, or else a matrix in which a masked value is NaN."""
    if hasattr(X, "columns") and not isinstance(X, pd.DataFrame):  # such as a Polars frame
        X = pd.DataFrame({name: np.asarray(X[name]) for name in X.columns})  # type: ignore[index]
    if isinstance(X, pd.DataFrame):
        if X.empty:
            raise InputError(f"X must have at least one row and one column, got shape {X.shape}.")
        return X
    if isinstance(X, np.ma.MaskedArray) and np.ma.is_masked(X):
        dtype = np.result_type(X.dtype, np.float32) if X.dtype.kind in "biuf" else np.dtype(object)
        X = np.ma.filled(X.astype(dtype), np.nan)
    if isinstance(X, list | tuple) and np.asarray(X).dtype.kind == "U":
        X = np.array(X, object)  # NumPy would convert numbers and NaN to text
    return check_array(X, accept_sparse="csr", dtype=None, ensure_all_finite=False, input_name="X")


def to_frame(table: Table) -> pd.DataFrame:
    return table if isinstance(table, pd.DataFrame) else pd.DataFrame(to_dense(table))


def is_numeric_matrix(table: Table) -> bool:
    return not isinstance(table, pd.DataFrame) and table.dtype.kind in "biuf"


def to_numeric_matrix(table: Table) -> Matrix:
    if is_numeric_matrix(table):
        return table
    frame = to_frame(table)
    dtypes = set(frame.dtypes)
    if all(isinstance(dtype, np.dtype) and dtype.kind in "biuf" for dtype in dtypes):
        return frame.to_numpy(np.result_type(*dtypes))
    try:
        return frame.to_numpy(object, na_value=np.nan).astype(float)
    except ValueError as error:
        raise InputError(f"This model requires numbers in X: {error}.") from None
