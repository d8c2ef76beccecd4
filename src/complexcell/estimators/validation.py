"""Checks on the parameters, thresholds, weights and masks that users hand to a model."""

from collections.abc import Hashable, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from complexcell.encoding.inputs import Table, to_numeric_matrix, to_table
from complexcell.encoding.schema import Schema, find_column_index
from complexcell.errors import InputError, warn
from complexcell.models.base import Parameter
from complexcell.models.rows import Marginals, Rows, to_dense

MAX_COPIES, MAX_COPIED_BITS = 2_000_000, 2**31
MIN_SEEN = 20  # fewer rows may well be blank by chance


def check_parameters(
    arrays: Mapping[str, ArrayLike], parameters: Mapping[str, Parameter]
) -> tuple[dict[str, np.ndarray], dict[str, int]]:
    """Floating-point copies of `arrays`, and the length of each named axis."""
    checked, sizes = {}, dict[str, int]()
    for name, (axes, *_) in parameters.items():
        if name not in arrays:
            raise InputError(f"The parameter {name} is missing.")
        array = np.asarray(arrays[name])
        array = array.astype(np.float32 if array.dtype == np.float32 else np.float64)
        expected = tuple(map(sizes.setdefault, axes, array.shape, strict=False))
        if array.ndim != len(axes) or array.shape != expected or not array.size:
            description = ", ".join(f"{a}={sizes[a]}" if sizes.get(a) else a for a in axes)
            raise InputError(f"{name} must have the shape ({description}), not {array.shape}.")
        if not np.isfinite(array).all():
            raise InputError(f"{name} holds values that are not finite.")
        checked[name] = np.ascontiguousarray(array)
    return checked, sizes


def check_threshold(
    threshold: float | None, rows: Rows, X: Table, seen: Marginals | None = None
) -> None:
    """`seen` counts the rows of every call so far, where there are several."""
    if threshold is None:
        return
    marginals, n_rows = seen or rows.marginals, seen.n_rows if seen else X.shape[0]
    n_on = marginals.counts.sum()
    if (seen and n_rows < MIN_SEEN) or 0 < n_on < marginals.totals.sum():
        return
    x = np.ma.masked_invalid(to_dense(to_numeric_matrix(X)).astype(float))
    message = (
        f"threshold is {threshold}, which leaves every pixel {'on' if n_on else 'off'}. The "
        f"values run from {x.min():g} to {x.max():g}, so choose one between those."
    )
    if n_rows >= MIN_SEEN:
        raise InputError(message)
    warn(message)


def select_weighted_rows(
    table: Table, sample_weight: ArrayLike | None
) -> tuple[Table, np.ndarray | None]:
    """The rows of positive weight, and their weights. The others must not affect the schema."""
    if sample_weight is None:
        return table, None
    weights, expected_shape = np.asarray(sample_weight, float), table.shape[:1]
    if weights.shape != expected_shape:
        raise InputError(
            f"sample_weight must have the shape {expected_shape}, not {weights.shape}."
        )
    if not (np.isfinite(weights) & (weights >= 0)).all():
        raise InputError("sample_weight must hold finite numbers, none of them negative.")
    if not weights.any():
        raise InputError("Every sample_weight is zero.")
    return (table, weights) if weights.all() else (table[weights > 0], weights[weights > 0])


def apply_weights(rows: Rows, weights: np.ndarray | None) -> Rows:
    """Whole numbers become copies of their rows, unless those would be too many."""
    if weights is None:
        return rows
    max_rows = max(len(rows), MAX_COPIED_BITS // rows.n_units // (1 if rows.is_binary else 64))
    if (weights % 1 == 0).all() and weights.sum() <= min(max_rows, MAX_COPIES + len(rows)):
        return rows[np.arange(len(rows)).repeat(weights.astype(int))]
    return replace(rows, weights=weights / weights.max())


def mask_cells(table: Table, missing: ArrayLike) -> Table:
    shape, mask = table.shape, np.asarray(missing)
    if mask.shape not in ((), shape[1:], (1, shape[1]), shape) or not np.isin(mask, (0, 1)).all():
        raise InputError(f"missing must hold booleans, in the shape {shape} or {shape[1:]}.")
    if not (mask := np.broadcast_to(mask.astype(bool), shape)).any():
        return table
    if isinstance(table, pd.DataFrame):
        return table.astype(object).mask(mask)
    return to_table(np.ma.array(to_dense(table), mask=mask))


def check_given(given: Mapping[Hashable, object], schema: Schema) -> dict[int, object]:
    """The given values by column index."""
    for name, value in given.items():
        if not isinstance(value, Hashable) or pd.isna(value):
            raise InputError(f"given[{name!r}] must be one value of that column, got {value!r}.")
    return {find_column_index(name, schema.labels, "given"): given[name] for name in given}
