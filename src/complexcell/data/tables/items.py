"""The parts of a table's items: their data, labels, ids and weights."""

import re

import numpy as np

from complexcell.data.arrays.matrices import compact
from complexcell.data.kinds import DOCUMENTS, IMAGES, MATRIX, Kind
from complexcell.data.labels import looks_like_labels
from complexcell.data.options import ReaderOptions
from complexcell.data.tables.roles import MODELLED, get_indices, parse_numbers
from complexcell.encoding.cells import Cells
from complexcell.encoding.notation import DEFAULT_MISSING_MARKERS, is_number
from complexcell.encoding.type_inference import TypeInference
from complexcell.errors import InputError

UNLABELLED = "(no label)"


def get_data_indices(cells: Cells, kind: Kind, roles: list[str]) -> list[int]:
    indices = get_indices(roles, *MODELLED, "text")
    if kind is IMAGES:  # names such as pixel7 or 3x4 give the order
        indices.sort(key=lambda index: list(map(int, re.findall(r"\d+", cells.names[index]))))
    return indices


def convert_items(cells: Cells, kind: Kind) -> np.ndarray:
    """Documents or flat images, from just their columns."""
    if kind is DOCUMENTS:
        return get_texts(cells, 0)
    levels = parse_numbers(cells)
    if np.isnan(levels).any():
        location = cells.describe_first(cells.values[np.isnan(levels).argmax()])
        raise InputError(f"{location}, which is no number. An image can have no missing pixels.")
    return compact(levels)[cells.codes]


def get_texts(cells: Cells, index: int) -> np.ndarray:
    column = cells.select_columns([index])
    return column.expand(["" if v is None else str(v) for v in column.values], object)[:, 0]


def get_ids(cells: Cells, roles: list[str]) -> np.ndarray | None:
    """A name is a better id than a row number."""
    columns = [get_texts(cells, index) for index in get_indices(roles, "id")]
    return min(columns, key=lambda ids: is_number(ids[0]), default=None)


def get_labels(
    cells: Cells, kind: Kind, roles: list[str], options: ReaderOptions
) -> np.ndarray | None:
    if "label" not in roles:
        return None
    labels = get_texts(cells, roles.index("label"))
    if kind is MATRIX:
        markers = DEFAULT_MISSING_MARKERS if options.missing == "auto" else options.missing
        return np.where(np.isin(labels, ["", *markers]), UNLABELLED, labels)
    if (is_empty := labels == "").any():
        raise InputError(f"{cells.get_location(int(is_empty.argmax()))}, has no label.")
    return labels


def get_weights(cells: Cells, roles: list[str], inference: TypeInference) -> np.ndarray | None:
    if "weight" not in roles:
        return None
    column = cells.select_columns([roles.index("weight")])
    weights = inference.infer(column, "number")[0].to_numpy(float, na_value=np.nan)
    if not (is_valid := weights >= 0).all():
        location = column.describe_first(column.values[column.codes[is_valid.argmin(), 0]])
        raise InputError(f"{location}, where a weight of 0 or more should be.")
    return weights


def check_first_column(x: np.ndarray, labels: np.ndarray, source: object) -> None:
    """Beside a square of unnamed pixels, the label is first only if it looks like one."""
    numbers = np.array([float(label) if label.isdigit() else np.nan for label in labels])
    if not looks_like_labels(numbers, x[:, -1], x[:, :-1]):
        raise InputError(
            f"{source} names no label column, and its first column does not look like one. Set "
            "data.labels to first, last, or the column's name."
        )
