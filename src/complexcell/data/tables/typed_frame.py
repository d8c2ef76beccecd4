"""From the modelled columns of a table to bits, probabilities or a typed frame."""

from collections import defaultdict
from dataclasses import replace

import numpy as np
import pandas as pd

from complexcell.data.data_format import DataFormat
from complexcell.data.options import ReaderOptions
from complexcell.data.source import Contents, Items
from complexcell.data.summary import format_list
from complexcell.data.tables.questions import check_column, check_tally
from complexcell.data.tables.reader import Table
from complexcell.data.tables.roles import get_indices, parse_numbers
from complexcell.data.tables.weights import compute_similarity_weights
from complexcell.encoding.cells import Cells
from complexcell.encoding.codecs import BitCodec
from complexcell.encoding.notation import DEFAULT_MISSING_MARKERS, Notation
from complexcell.encoding.type_inference import TypeInference
from complexcell.encoding.value_types import get_value_type
from complexcell.errors import InputError


def build_inference(table: Table, options: ReaderOptions) -> TypeInference:
    default_markers = DEFAULT_MISSING_MARKERS if table.frame is None else ()
    return TypeInference(
        default_markers if options.missing == "auto" else options.missing,
        None if options.decimal == "auto" else options.decimal,
        "," if table.dialect.delimiter == ";" else ".",
    )


def convert_table(
    table: Table,
    roles: list[str],
    data_format: DataFormat,
    options: ReaderOptions,
    weights: np.ndarray | None = None,
) -> Contents:
    """`table` has only the modelled columns. A role of "site" marks an alignment's."""
    cells, markers = table.cells, build_inference(table, options).missing_markers
    data_format = replace(data_format, missing_markers=markers)
    check_tally(cells, get_indices(roles, "auto"))

    is_plain = weights is None and not options.weights and set(roles) == {"auto"}
    bit_codec = BitCodec.infer(cells) if is_plain else None
    if bit_codec and not any(Notation().find_missing(cells.values, markers)):
        dtype = "int8" if bit_codec.spellings[1][0] in "+1" else "bool"
        data_format = replace(data_format, bit_spellings=bit_codec.spellings, array_dtype=dtype)
        return Contents({"all": Items(bit_codec.parse(cells)[0])}, data_format)
    if options.probabilities:
        if not is_plain:
            raise InputError("data.probabilities allows no weights, and no types in data.columns.")
        return Contents({"all": Items(_parse_probabilities(cells))}, data_format)

    columns, notations = zip(*_infer_columns(table, roles, options), strict=True)
    frame = pd.DataFrame(dict(enumerate(columns)), copy=False)
    frame.columns = data_format.labels
    if options.weights:
        weights = compute_similarity_weights(cells.codes) * (1 if weights is None else weights)
    data_format = replace(data_format, notations=list(notations))
    parts = {"all": Items(np.arange(len(frame)))}
    return Contents(parts, data_format, frame, weights, _describe_columns(frame))


def _parse_probabilities(cells: Cells) -> np.ndarray:
    numbers = parse_numbers(cells).astype(np.float32)
    if not (is_valid := (numbers >= 0) & (numbers <= 1)).all():
        location = cells.describe_first(cells.values[is_valid.argmin()])
        raise InputError(f"{location}, but data.probabilities requires numbers from 0 to 1.")
    return numbers[cells.codes]


def _infer_columns(
    table: Table, roles: list[str], options: ReaderOptions
) -> list[tuple[pd.Series, Notation]]:
    cells, inference = table.cells, build_inference(table, options)
    markers = inference.missing_markers
    filled_counts = cells.is_filled.sum(axis=1)
    has_empty_cells = ((filled_counts > 0) & (filled_counts < len(roles))).any()
    is_na_doubtful = bool(has_empty_cells) and "NA" in markers and options.missing == "auto"
    if "site" in roles:  # any letter may occur at any site
        letters = sorted({str(value) for value in cells.values if value not in (None, *markers)})
    results = []
    for index, role in enumerate(roles):
        column = cells.select_columns([index])
        if role == "auto":
            check_column(column, is_na_doubtful)
        if role == "site":
            codes = pd.Index(letters).get_indexer(column.values)[column.codes[:, 0]]
            results.append((pd.Series(pd.Categorical.from_codes(codes, letters)), Notation()))
        elif table.frame is None:
            results.append(inference.infer(column, role))
        else:
            results.append(inference.adopt(column, table.frame.iloc[:, index], role))
    return results


def _describe_columns(frame: pd.DataFrame) -> dict[str, str]:
    """What became of each column, for the summary."""
    groups = defaultdict[str, list[str]](list)
    for name, dtype in frame.dtypes.items():
        if isinstance(dtype, pd.CategoricalDtype):
            groups["Categories"].append(f"{name} ({len(dtype.categories)})")
        else:
            is_date = get_value_type(frame[name]) == "date"
            groups["Dates" if is_date else "Numbers"].append(str(name))
    facts = {title: f"{len(names):,}: {format_list(names, 12)}" for title, names in groups.items()}
    missing_count = int(frame.isna().to_numpy().sum())
    return facts | {"Gaps": f"{missing_count:,}, or {missing_count / frame.size:.1%} of the cells"}
