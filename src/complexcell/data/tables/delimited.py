"""Delimited text: the records are brought to one width, and pyarrow parses them in blocks."""

import csv
from collections import Counter
from collections.abc import Iterator
from itertools import chain, dropwhile, pairwise
from pathlib import Path

import pyarrow as pa
from pyarrow import csv as arrow_csv

from complexcell.data.arrays.matrices import check_width, get_block_height
from complexcell.data.options import ReaderOptions
from complexcell.data.tables.dialect import detect_delimiter
from complexcell.data.tables.records import (
    MAX_CHARACTERS,
    Record,
    RecordReader,
    read_lines,
    take_batch,
)
from complexcell.encoding.cells import Cells
from complexcell.encoding.notation import is_word
from complexcell.errors import InputError

SAMPLE_LINES, SAMPLE_CHARACTERS = 100, 2**22


def read_delimited(path: Path, options: ReaderOptions) -> tuple[str, Iterator[Cells]]:
    """The delimiter, and blocks of all the rows, including any header."""
    csv.field_size_limit(MAX_CHARACTERS)
    lines = dropwhile(lambda line: not line[1].strip(), read_lines(path, options.skip_rows))
    head = take_batch(lines, SAMPLE_LINES, SAMPLE_CHARACTERS)
    sample = [(number, text) for number, text in head if text.strip()]
    if not sample or sample[0][1].lstrip().casefold().startswith(("<html", "<!doctype")):
        raise InputError(f"{path} is not a table: it is {'a web page' if sample else 'empty'}.")
    delimiter = options.delimiter
    saved_delimiter = None if options.expected_names else options.expected_delimiter
    if delimiter == "auto" and saved_delimiter is not None:
        delimiter = saved_delimiter
    elif delimiter == "auto":
        delimiter = detect_delimiter([text for _, text in sample], options.expected_names)
    reader = RecordReader(path, delimiter, sample)
    return delimiter, _parse_blocks(reader, _align_records(reader, reader.read(chain(head, lines))))


def _parse_blocks(reader: RecordReader, records: Iterator[Record]) -> Iterator[Cells]:
    parse_options = arrow_csv.ParseOptions(
        delimiter=reader.separator,
        quote_char='"' if reader.is_quoted else False,
        newlines_in_values=True,
    )
    for first in records:
        block = [first, *take_batch(records, get_block_height(first.width) - 1, 4 * MAX_CHARACTERS)]
        content = "".join(f"{record.text}\n" for record in block).encode()
        names = list(map(str, range(first.width)))
        table = arrow_csv.read_csv(
            pa.BufferReader(content),
            arrow_csv.ReadOptions(use_threads=False, block_size=len(content), column_names=names),
            parse_options,
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
        (batch,) = table.combine_chunks().to_batches()
        encoded = pa.concat_arrays(batch.columns).dictionary_encode()
        codes = encoded.indices.to_numpy().reshape(first.width, len(block)).T
        raw_values = encoded.dictionary.to_numpy(zero_copy_only=False)
        line_numbers = [record.line_number for record in block]
        yield Cells.from_codes(codes, raw_values, f"{reader.path}, line", line_numbers)


def _align_records(reader: RecordReader, records: Iterator[Record]) -> Iterator[Record]:
    """Skip any title, and give every other record the most frequent width."""

    def is_blank(record: Record) -> bool:
        return not record.text.replace(reader.separator, "").strip()

    head = take_batch(records, SAMPLE_LINES, SAMPLE_CHARACTERS)
    widths = [record.width for record in head if not is_blank(record)] or [head[0].width]
    width = Counter(reversed(widths)).most_common(1)[0][0]
    check_width(width, reader.path)
    start_index = [record.width for record in head].index(width)
    rows = [reader.split_text(record.text) for record in head if record.width == width]
    for record, following in pairwise(head[: start_index + 1]):
        is_adjacent = following.width == width and following.line_number == record.line_number + 1
        if not is_blank(record):
            yield from _align_leading_record(reader, record, width, rows if is_adjacent else [])
    for record in chain(head[start_index:], records):
        if record.width == width:
            yield record
        elif not is_blank(record):
            yield _trim_record(reader, record, width)


def _align_leading_record(
    reader: RecordReader, record: Record, width: int, rows: list[list[str]]
) -> Iterator[Record]:
    """A title, or a header of another width. `rows` are those that follow it directly, if any."""
    cells = [cell.strip() for cell in reader.split_text(record.text) if cell.strip()]
    padding = reader.separator * (width - record.width)
    precedes_header = len(cells) <= 2 and rows and all(map(is_word, filter(None, rows[0])))
    is_title = any(map(is_word, cells)) and (not rows or precedes_header or 2 * len(cells) < width)
    has_row_names = rows and len({row[0] for row in rows}) == len(rows)
    if record.text.startswith("# ") and record.width == width + 1 and rows:
        yield record._replace(text=record.text[2:], width=width)  # as NumPy writes a header
    elif padding and rows and not any("".join(row[record.width :]).strip() for row in rows):
        yield record._replace(text=record.text + padding, width=width)  # rows end with a delimiter
    elif is_title and not (record.text.endswith(reader.separator) and len(cells) == width):
        return
    elif len(padding) == 1 and has_row_names and (width > 2 or is_word(rows[0][0])):
        yield record._replace(text=padding + record.text, width=width)  # as R writes a header
    else:
        yield _trim_record(reader, record, width)


def _trim_record(reader: RecordReader, record: Record, width: int) -> Record:
    """Remove the empty cells beyond `width`."""
    padding = reader.separator * (record.width - width)
    if padding and record.text.endswith(padding):
        return record._replace(text=record.text.removesuffix(padding), width=width)
    raise InputError(
        f"{reader.path}, line {record.line_number}, has a width of {record.width}, but others have "
        f"{width}. If the delimiter is not {reader.separator!r}, set data.delimiter. If the "
        "line is not data, add it to data.skip_rows. If each line lists some items, save a "
        "column of 0 and 1 for each item instead."
    )
