"""A schema as JSON that preserves every name, value and dtype. The keys are part of the format."""

import datetime
import io
import json
from collections.abc import Callable
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

from complexcell.encoding.bins import EmpiricalBins, InterpolatedBins
from complexcell.encoding.categories import CategoricalColumn
from complexcell.encoding.columns import Column
from complexcell.encoding.schema import MixedSchema, Schema
from complexcell.encoding.value_types import Dtype
from complexcell.errors import InputError

type Json = Any  # the structure under each key is known only to its reader


def _build_timestamp(text: str, time_zone: str | None) -> pd.Timestamp:
    return pd.Timestamp(text).tz_convert(time_zone) if time_zone else pd.Timestamp(text)


def _build_index(dtype: str | Dtype, *values: object) -> pd.Index:
    return pd.Index(list(values), dtype, tupleize_cols=False)


# For each type that JSON lacks: its tag, a function to its parts, and a function from them.
_TAGGED_TYPES: dict[type, tuple[str, Callable[..., list[object]], Callable[..., object]]] = {
    datetime.datetime: (
        "time",
        lambda time: [time.isoformat(), time.tzinfo and str(time.tzinfo)],
        _build_timestamp,
    ),
    datetime.timedelta: ("duration", lambda span: [pd.Timedelta(span).isoformat()], pd.Timedelta),
    pd.Period: ("period", lambda period: [str(period), period.freqstr], pd.Period),
    pd.Interval: ("interval", lambda span: [span.left, span.right, span.closed], pd.Interval),
    datetime.date: ("date", lambda date: [date.isoformat()], datetime.date.fromisoformat),
    datetime.time: ("time of day", lambda time: [time.isoformat()], datetime.time.fromisoformat),
    Decimal: ("decimal", lambda number: [str(number)], Decimal),
    bytes: ("bytes", lambda content: [content.hex()], bytes.fromhex),
    tuple: ("tuple", list, lambda *parts: parts),
    pd.Index: ("index", lambda index: [_get_dtype_name(index.dtype), *index], _build_index),
    pd.CategoricalDtype: (
        "category",
        lambda dtype: [dtype.categories, dtype.ordered],
        pd.CategoricalDtype,
    ),
}
_BUILDERS = {tag: build for tag, _, build in _TAGGED_TYPES.values()}


def serialize_schema(schema: Schema) -> dict[str, Json]:
    columns = schema.columns if isinstance(schema, MixedSchema) else None
    return {
        "feature_names": serialize_value(schema.names or []),
        "dtypes": schema.dtypes and list(map(str, schema.dtypes)),
        "columns": columns and list(map(_serialize_column, columns)),
    }


def deserialize_schema(metadata: dict[str, Json], n_units: int) -> Schema:
    names = deserialize_value(metadata["feature_names"]) or None
    if metadata["columns"] is None:
        return Schema(n_units, names, metadata["dtypes"])
    columns = list(map(_deserialize_column, metadata["columns"]))
    return MixedSchema(len(columns), names, columns=columns)


def serialize_value(value: object) -> Json:
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, list):
        return list(map(serialize_value, value))
    for value_class, (tag, get_parts, _) in _TAGGED_TYPES.items():
        if isinstance(value, value_class):
            return {tag: serialize_value(get_parts(value))}
    raise InputError(f"{value!r} cannot be saved. Use text or numbers as names and categories.")


def deserialize_value(value: Json) -> Json:
    if isinstance(value, dict):
        ((tag, parts),) = value.items()
        return _BUILDERS[tag](*deserialize_value(parts))
    return list(map(deserialize_value, value)) if isinstance(value, list) else value


def _get_dtype_name(dtype: Dtype) -> str | pd.CategoricalDtype:
    return dtype if isinstance(dtype, pd.CategoricalDtype) else str(dtype)


def _serialize_column(column: Column) -> dict[str, Json]:
    fields: dict[str, object] = {"dtype": _get_dtype_name(column.dtype)}
    match column:
        case CategoricalColumn():
            fields |= {"values": column.values, "pooled": column.pooled_fractions.tolist()}
        case EmpiricalBins():
            fields |= {"values": column.values, "weights": column.weights.tolist()}
            fields["bin_starts"] = column.start_indices.tolist()
        case InterpolatedBins():
            fields |= {"quantiles": column.quantiles.tolist(), "decimals": column.decimals}
    return {key: serialize_value(value) for key, value in fields.items()}


def _deserialize_column(metadata: dict[str, Json]) -> Column:
    fields = {key: deserialize_value(value) for key, value in metadata.items()}
    dtype = pd.api.types.pandas_dtype(fields["dtype"])
    if "quantiles" in fields:
        return InterpolatedBins(np.array(fields["quantiles"]), dtype, fields["decimals"])
    if "bin_starts" in fields:
        weights, start_indices = np.array(fields["weights"]), np.array(fields["bin_starts"])
        return EmpiricalBins(fields["values"], weights, start_indices, dtype)
    return CategoricalColumn(fields["values"], dtype, np.array(fields["pooled"]))


def serialize_frame(frame: pd.DataFrame) -> dict[str, np.ndarray]:
    """Arrays for an NPZ file. Arrow cannot restore every categorical, so it gets their codes."""
    columns, dtypes = {}, {}
    for index, (_, column) in enumerate(frame.items()):
        if isinstance(column.dtype, pd.CategoricalDtype):
            column, dtypes[str(index)] = column.cat.codes, serialize_value(column.dtype)
        columns[str(index)] = column.array
    pd.DataFrame(columns).to_feather(buffer := io.BytesIO(), compression="uncompressed")
    contents = {"frame": buffer.getvalue(), "frame_dtypes": json.dumps(dtypes).encode()}
    return {name: np.frombuffer(content, np.uint8) for name, content in contents.items()}


def deserialize_frame(arrays: dict[str, np.ndarray]) -> pd.DataFrame:
    columns = dict(pd.read_feather(io.BytesIO(arrays["frame"].tobytes())).items())
    for key, dtype in json.loads(arrays["frame_dtypes"].tobytes()).items():
        columns[key] = pd.Categorical.from_codes(columns[key], dtype=deserialize_value(dtype))
    return pd.DataFrame(columns, copy=False)
