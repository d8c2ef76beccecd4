"""The formats of tables, and the readers of those that are not delimited text."""

import zipfile
from collections.abc import Iterator
from itertools import batched
from pathlib import Path

import numpy as np
lazy import pandas as pd
lazy import pyarrow as pa
lazy import python_calamine
lazy from Bio.SeqIO.FastaIO import SimpleFastaParser
lazy from pyarrow import parquet

from complexcell.data.arrays.matrices import check_width, get_block_height
from complexcell.data.tables.records import MAX_CHARACTERS, read_lines
from complexcell.errors import InputError
from complexcell.files import check_size
lazy from complexcell.encoding.cells import Cells

PARQUET, EXCEL = (".parquet", ".pq"), (".xlsx", ".xlsm", ".xls", ".ods")
WITH_INSERTIONS = ".a2m", ".a3m"
ALIGNMENTS = ".fasta", ".fa", ".faa", ".fna", ".fas", ".afa", *WITH_INSERTIONS
ANNOTATIONS = "ss_pred", "ss_conf", "ss_dssp", "sa_dssp", "aa_dssp", "aa_pred"


def get_suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def read_parquet(path: Path) -> Iterator[pd.DataFrame]:
    """A stored index is a column like any other."""

    def get_nullable_dtype(arrow_type: pa.DataType) -> pd.api.extensions.ExtensionDtype | None:
        is_exact = pa.types.is_integer(arrow_type) or pa.types.is_boolean(arrow_type)
        return pd.array(np.zeros(0, arrow_type.to_pandas_dtype())).dtype if is_exact else None

    pa.array(pd.PeriodIndex([], freq="D"))  # registers pandas' extension types
    try:
        metadata = (file := parquet.ParquetFile(path)).metadata
        check_width(metadata.num_columns, path)
        groups = map(metadata.row_group, range(metadata.num_row_groups))
        byte_count = sum(group.total_byte_size for group in groups)
        check_size(max(byte_count, metadata.num_rows * metadata.num_columns), path)
        for batch in file.iter_batches(get_block_height(metadata.num_columns), use_threads=False):
            batch = batch.replace_schema_metadata()
            yield batch.to_pandas(types_mapper=get_nullable_dtype, use_threads=False)
    except InputError:
        raise
    except (pa.ArrowException, OSError, ValueError) as error:
        cause = " ".join(str(error).split())
        raise InputError(f"{path} is damaged, or is not a Parquet file: {cause}") from None


def read_spreadsheet(path: Path, skip_rows: list[int]) -> Cells:
    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                check_size(sum(member.file_size for member in archive.infolist()), path)
        workbook = python_calamine.CalamineWorkbook.from_path(path)
        sheets = [
            workbook.get_sheet_by_name(name, load_merged_cells=False)
            for name in workbook.sheet_names
        ]
    except (python_calamine.CalamineError, zipfile.BadZipFile, OSError) as error:
        raise InputError(f"{path} is damaged, or is not a spreadsheet: {error}") from None
    if len(sheets := [sheet for sheet in sheets if sheet.height]) != 1:
        raise InputError(f"{path} has {len(sheets)} sheets with data. Save one of them by itself.")
    start_row, _ = sheets[0].start or (0, 0)
    rows = dict(enumerate(sheets[0].to_python(), start_row + 1))
    numbers = sorted(rows.keys() - set(skip_rows))
    array = np.array(
        [list(map(_convert_cell, rows[number])) for number in numbers], object, ndmin=2
    )
    return Cells.from_array(array, f"{path}, row", numbers, "cells")


def _convert_cell(value: object) -> object:
    """A spreadsheet stores every number as a float. A boolean must not compare equal to one."""
    if isinstance(value, bool):
        return str(value).upper()
    return (
        int(value)
        if isinstance(value, float) and value.is_integer() and abs(value) < 2**53
        else value
    )


def read_alignment(path: Path) -> Iterator[Cells]:
    """Each row has a sequence's title, and then its sites."""
    records = SimpleFastaParser(_read_sequence_lines(path))
    sequences = (record for record in records if not record[0].startswith(ANNOTATIONS))
    site_count = None
    for block in batched(enumerate(sequences, 1), get_block_height(1000), strict=False):
        rows = []
        for _, (title, letters) in block:
            if get_suffix(path) in WITH_INSERTIONS:
                sites = [letter for letter in letters if not (letter.islower() or letter == ".")]
            else:
                sites = list(letters.upper().replace(".", "-"))
            check_width(len(sites), path)
            if len(sites) != (site_count := site_count or len(sites)):
                raise InputError(
                    f"{path} is not aligned: {title} has {len(sites)} sites, and not {site_count}."
                )
            rows.append([title, *sites])
        numbers = [number for number, _ in block]
        yield Cells.from_array(np.array(rows, object), f"{path}, sequence", numbers)


def _read_sequence_lines(path: Path) -> Iterator[str]:
    length = 0
    for number, line in read_lines(path):
        length = 0 if line.startswith(">") else length + len(line)
        if length > MAX_CHARACTERS:
            raise InputError(
                f"{path}, line {number}: a sequence exceeds {MAX_CHARACTERS:,} letters."
            )
        yield line
