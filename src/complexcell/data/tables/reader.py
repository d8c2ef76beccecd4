"""From a file of any format to its rows of data, its columns' names and its dialect."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from complexcell.data.arrays.matrices import check_width
from complexcell.data.options import ReaderOptions
from complexcell.data.tables import formats
from complexcell.data.tables.delimited import read_delimited
from complexcell.data.tables.dialect import Dialect
from complexcell.data.tables.header import SAMPLE_ROWS, find_header, find_new_words
from complexcell.encoding.cells import Cells, clean_text
from complexcell.errors import InputError


@dataclass(frozen=True)
class Table:
    cells: Cells
    dialect: Dialect
    header: list[str] | None = None  # as the file has it
    frame: pd.DataFrame | None = None  # the same rows, if the format gives each column a type

    @classmethod
    def from_frame(cls, frame: pd.DataFrame, source: object, start_number: int = 1) -> Self:
        """A frame whose columns are only numbered has no header."""
        numbers = range(start_number, start_number + len(frame))
        cells = Cells.from_frame(frame, f"{source}, row", numbers)
        if isinstance(frame.columns, pd.RangeIndex):
            return cls(cells, Dialect(has_header=False), None, frame)
        header = ["" if name.startswith("__index_level_") else name for name in frame.columns]
        return cls(replace(cells, names=_name_columns(header)), Dialect(), header, frame)

    @classmethod
    def concatenate(cls, blocks: Iterable[Table]) -> Table:
        tables = list(blocks)
        frames = [table.frame for table in tables]
        is_typed = all(frame is not None for frame in frames)
        return replace(
            tables[0],
            cells=Cells.concatenate([table.cells for table in tables]),
            frame=pd.concat(frames, ignore_index=True) if is_typed else None,
        )

    def select_columns(self, indices: Sequence[int]) -> Self:
        frame = None if self.frame is None else self.frame.iloc[:, list(indices)]
        return replace(self, cells=self.cells.select_columns(indices), header=None, frame=frame)


def read_blocks(path: Path, options: ReaderOptions) -> Iterator[Table]:
    """Blocks of rows, all with the same dialect. There is at least one."""
    is_empty = True
    for table in _read_format(path, options):
        if len(table.cells):
            is_empty = False
            yield table
    if is_empty:
        raise InputError(f"{path} has no rows of data.")


def _read_format(path: Path, options: ReaderOptions) -> Iterator[Table]:
    suffix = formats.get_suffix(path)
    if suffix in formats.PARQUET + formats.ALIGNMENTS and (options.transpose or options.skip_rows):
        raise InputError(f"data.transpose and data.skip_rows do not apply to {suffix} files.")
    if suffix in formats.PARQUET:
        start_number = 1
        for frame in formats.read_parquet(path):
            yield Table.from_frame(frame, path, start_number)
            start_number += len(frame)
    elif suffix in formats.ALIGNMENTS:
        for cells in formats.read_alignment(path):
            names = ["id", *(f"site{number}" for number in range(1, len(cells.names)))]
            yield Table(replace(cells, names=names), Dialect(), names)
    elif suffix in formats.EXCEL:
        blocks = iter([formats.read_spreadsheet(path, list(options.skip_rows))])
        yield from _split_header(path, blocks, ",", options)
    else:
        delimiter, blocks = read_delimited(path, options)
        yield from _split_header(path, blocks, delimiter, options)


def _split_header(
    path: Path, blocks: Iterator[Cells], delimiter: str, options: ReaderOptions
) -> Iterator[Table]:
    if options.transpose:
        cells = Cells.concatenate(list(blocks))
        numbers = range(1, len(cells.names) + 1)
        arguments = cells.raw_values, f"{path}, column", numbers, cells.typing
        blocks = iter([Cells.from_codes(cells.codes.T, *arguments)])
    first = next(blocks)
    check_width(len(first.names), path)
    index = find_header(first, options)
    dialect = Dialect(delimiter, index is not None, options.transpose)
    if index is None:
        yield from (Table(cells, dialect) for cells in chain([first], blocks))
        return
    header = [str(value) for value in first.raw_values[first.codes[index]]]
    header_values = first.clean_values[first.codes[index]]
    # Joined files repeat their header. A row of data can equal one that has no word of its own.
    can_repeat = find_new_words(first.select_rows(slice(index, SAMPLE_ROWS)), options).any()
    names = _name_columns([header[0].removeprefix("# "), *header[1:]])
    for cells in chain([first.select_rows(slice(index + 1, None))], blocks):
        cells = _remove_rows(cells, header_values) if can_repeat else cells
        yield Table(replace(cells, names=names), dialect, header)


def _remove_rows(cells: Cells, row_values: np.ndarray) -> Cells:
    """Those that have exactly these values."""
    candidates = np.flatnonzero(cells.clean_values[cells.codes[:, -1]] == row_values[-1])
    is_match = (cells.clean_values[cells.codes[candidates]] == row_values).all(axis=1)
    return cells.select_rows(np.delete(np.arange(len(cells)), candidates[is_match]))


def _name_columns(header: list[str]) -> list[str]:
    return [clean_text(name) or f"column {number}" for number, name in enumerate(header, 1)]
