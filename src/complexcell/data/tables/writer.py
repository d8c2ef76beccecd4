"""Writing a table in the dialect of its source, with imputed values in its missing cells."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pandas as pd
lazy import pyarrow as pa
lazy from pyarrow import parquet

from complexcell.data.tables.dialect import SINGLE_COLUMN, UNDELIMITED, Dialect
from complexcell.data.tables.reader import Table
from complexcell.encoding.cells import Cells
from complexcell.encoding.codecs import TableCodec
from complexcell.encoding.imputation import fill_column
from complexcell.files import escape_formula, unescape_formula, write_csv
lazy from complexcell.encoding import inputs


def fill_table(
    table: Table,
    indices: list[int],
    codec: TableCodec,
    imputed: inputs.Table,
    is_missing: np.ndarray,
) -> pd.DataFrame:
    """All of the table's columns. `imputed` and `is_missing` have those at `indices`."""
    texts = codec.add_spellings(table.cells.select_columns(indices)).format(imputed)
    is_imputed = is_missing & pd.notna(texts)
    header = table.header and list(map(unescape_formula, table.header))
    if table.frame is None:
        raw_values = [
            unescape_formula(v) if isinstance(v, str) else v for v in table.cells.raw_values
        ]
        cells = table.cells.expand(raw_values, object)
        cells[:, indices] = np.where(is_imputed, texts, cells[:, indices])
        return pd.DataFrame(cells, columns=header, dtype=object)
    frame, imputed = table.frame.copy(), inputs.to_frame(imputed)
    for position in np.flatnonzero(is_imputed.any(axis=0)).tolist():
        column = frame.iloc[:, indices[position]]
        values = (
            pd.Series(texts[:, position]) if column.dtype == "str" else imputed.iloc[:, position]
        )
        frame.isetitem(indices[position], fill_column(column, is_imputed[:, position], values))
    return frame.set_axis(header or frame.columns, axis=1)


def count_guarded_cells(cells: Cells) -> int:
    """Those that will be written with a quote in front, which the file did not have."""
    is_guarded = [
        isinstance(value, str) and escape_formula(unescape_formula(value)) != value
        for value in cells.raw_values
    ]
    return int(cells.expand(is_guarded).sum()) if any(is_guarded) else 0


def write_table(file: BinaryIO, blocks: Iterable[pd.DataFrame], dialect: Dialect) -> None:
    if dialect.is_transposed:
        frame = pd.concat(blocks)
        rows = np.vstack([frame.columns, frame] if dialect.has_header else [frame])
        blocks, dialect = [pd.DataFrame(rows.T, dtype=object)], replace(dialect, has_header=False)
    separator = "," if dialect.delimiter == SINGLE_COLUMN else dialect.separator
    for index, block in enumerate(blocks):
        if dialect.delimiter == UNDELIMITED:
            file.write("".join("".join(row) + "\n" for row in block.to_numpy()).encode())
        else:
            write_csv(file, block, separator, dialect.has_header and index == 0)


def write_parquet(file: BinaryIO, blocks: Iterable[pd.DataFrame], source: Path) -> None:
    """With the types and the metadata of `source`."""
    schema = parquet.read_schema(source)
    with parquet.ParquetWriter(file, schema) as writer:
        for block in blocks:
            pairs = zip(block.items(), schema.types, strict=True)
            arrays = [
                pa.array(column, from_pandas=True).cast(dtype) for (_, column), dtype in pairs
            ]
            writer.write_table(pa.Table.from_arrays(arrays, schema=schema))


def convert_to_array(frame: pd.DataFrame, texts: np.ndarray) -> np.ndarray:
    """Floats if every value is a number, and otherwise `texts`."""
    values = frame.to_numpy(object, na_value=np.nan)
    if all(isinstance(value, int | float) for value in set(values.flat)):
        return values.astype(float)
    return np.where(pd.isna(texts), "", texts).astype(str)
