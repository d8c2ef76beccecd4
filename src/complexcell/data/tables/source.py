"""Tables as a source, with an item in each row: some values, an image or a document."""

from collections import Counter
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from complexcell.data import kinds
from complexcell.data.data_format import DataFormat
from complexcell.data.kinds import IMAGES, MATRIX, Kind
from complexcell.data.options import ReaderOptions
from complexcell.data.source import Contents, Items, Source
from complexcell.data.summary import format_list
from complexcell.data.tables import questions
from complexcell.data.tables.dialect import normalize_name
from complexcell.data.tables.formats import ALIGNMENTS, get_suffix
from complexcell.data.tables.items import (
    check_first_column,
    convert_items,
    get_data_indices,
    get_ids,
    get_labels,
    get_texts,
    get_weights,
)
from complexcell.data.tables.reader import Table, read_blocks
from complexcell.data.tables.roles import (
    find_explicit_roles,
    find_roles,
    get_indices,
    parse_numbers,
)
from complexcell.data.tables.typed_frame import build_inference, convert_table
from complexcell.data.tables.writer import count_guarded_cells
from complexcell.encoding.cells import Cells
from complexcell.errors import InputError

ROLE_TITLES = {"id": "Ids", "weight": "Weights", "split": "Split by", "ignore": "Ignored"}


def open_tables(paths: dict[str, Path], options: ReaderOptions) -> Source:
    """A file for each split, starting with the training file. Only their first rows are read."""
    first_path = next(iter(paths.values()))
    head, *more_blocks = islice(read_blocks(first_path, options), 2)
    if get_suffix(first_path) in ALIGNMENTS:
        roles_by_name = dict.fromkeys(head.cells.names, "site") | {"id": "id"}
        options = replace(options, columns=roles_by_name | dict(options.columns))
    kind, roles = find_roles(head.cells, options, first_path)
    label_names = [head.cells.names[index] for index in get_indices(roles, "label")]

    warnings = []
    for split, path in list(paths.items())[1:]:
        names = next(read_blocks(path, options)).cells.names
        has_label = len(names) == len(roles) or (
            label_names[:1] != ["0"] and {*label_names} <= {*names}
        )
        if label_names and not has_label:
            warnings.append(f"{paths.pop(split).name} has no labels, and is left out.")
        elif names != head.cells.names and sorted(names) != sorted(set(head.cells.names)):
            raise InputError(f"{first_path} and {path} must have the same columns.")

    indices = get_data_indices(head.cells, kind, roles)
    levels = parse_numbers(head.cells.select_columns(indices)) if kind is IMAGES else None
    max_row_count = len(head.cells)
    if more_blocks:  # a cell takes at least one byte
        max_row_count = max(first_path.stat().st_size // len(roles), max_row_count)
    return Source(
        first_path,
        list(paths.values()),
        kind,
        f"column {label_names[0]!r}" if label_names else "",
        max_row_count,
        lambda: _read_contents(paths, replace(options, kind=kind.name)),  # type: ignore[arg-type]
        (len(indices),),
        levels is not None and kinds.is_binary(np.nan_to_num(levels)),
        warnings=warnings,
    )


def _read_contents(paths: dict[str, Path], options: ReaderOptions) -> Contents:
    table, splits = _read_files(paths, options)
    cells, source = table.cells, next(iter(paths.values()))
    kind, roles = find_roles(cells, options, source)
    indices = get_data_indices(cells, kind, roles)
    names = [cells.names[index] for index in indices]
    if not names:
        raise InputError(f"{source} is not a table of data: it has only ids and labels.")
    if kind is MATRIX and len(set(names)) < len(names):
        duplicate = Counter(names).most_common(1)[0][0]
        raise InputError(f"{source} has two columns named {duplicate!r}.")
    data_format = DataFormat(
        (len(indices),),
        names if table.dialect.has_header else list(map(str, range(len(names)))),
        dialect=table.dialect,
        column_indices=indices,
        file_width=len(roles),
        id_names=[cells.names[index] for index in get_indices(roles, "id")],
    )
    weights = get_weights(cells, roles, build_inference(table, options))
    if kind is MATRIX:
        modelled_roles = [roles[index] for index in indices]
        contents = convert_table(
            table.select_columns(indices), modelled_roles, data_format, options, weights
        )
    elif weights is not None:
        raise InputError(f"Weights are for tables of values, but {source} holds {kind.noun}.")
    else:
        items = Items(convert_items(cells.select_columns(indices), kind))
        contents = Contents({"all": items}, data_format)
    items = contents.parts["all"]._replace(
        y=get_labels(cells, kind, roles, options), names=get_ids(cells, roles)
    )
    is_guessed = options.labels == "auto" and "label" not in options.columns.values()
    if (
        kind is IMAGES
        and is_guessed
        and items.y is not None
        and cells.names[roles.index("label")].isdigit()
    ):
        check_first_column(items.x, items.y, source)

    if "split" in roles and splits is not None:
        raise InputError(f"{source} has a column of splits. Name that file alone.")
    parts = _split_items(
        items, get_texts(cells, roles.index("split")) if "split" in roles else splits
    )
    return contents._replace(
        parts=parts, facts={**_describe_table(cells, kind, roles), **contents.facts}
    )


def _split_items(items: Items, splits: np.ndarray | None) -> dict[str, Items]:
    if splits is None:
        return {"all": items}
    codes, split_names = pd.factorize(splits)
    keys = np.array(list(map(normalize_name, split_names)))[codes]
    return {str(key): items.select(keys == key) for key in np.unique(keys)}


def _describe_table(cells: Cells, kind: Kind, roles: list[str]) -> dict[str, str]:
    facts = {
        title: format_list([cells.names[index] for index in get_indices(roles, role)], 5)
        for role, title in ROLE_TITLES.items()
        if role in roles
    }
    if kind is MATRIX and (guarded_count := count_guarded_cells(cells)):
        facts["Guarded cells"] = f"{guarded_count:,}, which look like formulas and get a leading '"
    return facts


def _read_files(paths: dict[str, Path], options: ReaderOptions) -> tuple[Table, np.ndarray | None]:
    """All the files as one table and, if there are several, each row's split."""
    tables: list[Table] = []
    for path in paths.values():
        table = Table.concatenate(read_blocks(path, options))
        if options.kind != "matrix":  # an empty row is no image and no document
            table = replace(table, cells=table.cells.select_rows(table.cells.is_filled.any(axis=1)))
        elif table.frame is None:
            questions.check_first_row(table.cells, options)
            if 0 not in find_explicit_roles(table.cells.names, options, path):
                questions.check_last_row(table.cells)
        if tables and table.cells.names != tables[0].cells.names:
            table = table.select_columns(list(map(table.cells.names.index, tables[0].cells.names)))
        tables.append(table)
    row_counts = [len(table.cells) for table in tables]
    splits = np.repeat(np.array(list(paths), object), row_counts) if len(paths) > 1 else None
    return Table.concatenate(tables), splits
