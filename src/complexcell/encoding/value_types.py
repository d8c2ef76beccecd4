"""The types of value that a column can hold, whichever dtype stores them."""

from typing import Literal

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionDtype
from pandas.api.types import infer_dtype

type Dtype = np.dtype | ExtensionDtype
type ValueType = Literal["number", "date", "duration", "boolean", "text"]

ORDERED_TYPES = "number", "date", "duration"
_VALUE_TYPES: dict[str, ValueType] = {
    **dict.fromkeys(("integer", "integer-na", "floating", "mixed-integer-float"), "number"),
    **dict.fromkeys(("date", "datetime", "datetime64"), "date"),
    **dict.fromkeys(("timedelta", "timedelta64"), "duration"),
    "decimal": "number",
    "boolean": "boolean",
}


def get_value_type(values: pd.Series | pd.Index) -> ValueType:
    """Any value without an order, such as a categorical's, counts as text."""
    return _VALUE_TYPES.get(
        infer_dtype(values.dropna() if values.dtype == object else values), "text"
    )


def has_time_zone(dates: pd.Series | pd.Index) -> bool:
    return any(pd.Timestamp(date).tz is not None for date in pd.Index(dates).dropna()[:1])


def to_numbers(values: pd.Series | pd.Index, value_type: ValueType) -> np.ndarray:
    """Floats in the order of `values`, with NaN for a missing one. Times are in days."""
    if value_type == "date":
        times = pd.DatetimeIndex(pd.to_datetime(values, utc=True))
    elif value_type == "duration":
        times = pd.TimedeltaIndex(values)
    else:
        return pd.to_numeric(values).to_numpy(float, na_value=np.nan)
    ticks_per_day = np.timedelta64(1, "D") / np.timedelta64(1, times.unit)
    return np.where(times.isna(), np.nan, times.asi8 / ticks_per_day)


def count_values(column: pd.Series, weights: np.ndarray | None = None) -> pd.Series:
    """The total weight of each distinct value, sorted by value. A categorical keeps its order."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        codes, values = column.cat.codes.to_numpy(), column.cat.categories
        order = np.arange(len(values))
    else:
        codes, values = pd.factorize(column)
        try:
            order = values.argsort()
        except TypeError:  # text beside numbers
            order = values.map(repr).argsort()
    counts = np.bincount(codes.astype(int) + 1, weights, len(values) + 1)[1:]
    return pd.Series(counts[order], values[order], float)
