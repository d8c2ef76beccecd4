"""From a text file to its records, each with its line number and its number of cells."""

import csv
import io
import re
from collections.abc import Collection, Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from complexcell.data.tables.dialect import SINGLE_COLUMN, SPACES, UNDELIMITED, Dialect
from complexcell.errors import InputError
from complexcell.files import check_unpacked_size, open_unpacked

MAX_CHARACTERS = 2**24  # of a line, and of a cell

type Line = tuple[int, str]


class Record(NamedTuple):
    line_number: int
    text: str
    width: int


def read_lines(path: Path, skip_rows: Collection[int] = ()) -> Iterator[Line]:
    check_unpacked_size(path)
    skipped_numbers = set(skip_rows)
    try:
        with open_unpacked(path) as stream:
            text = io.TextIOWrapper(stream, "utf-8", newline="")  # type: ignore[type-var]
            for number, line in enumerate(iter(lambda: text.readline(MAX_CHARACTERS), ""), 1):
                if len(line) == MAX_CHARACTERS:
                    raise InputError(
                        f"{path}, line {number}, is too long. The limit is {MAX_CHARACTERS:,} "
                        "characters."
                    )
                if number not in skipped_numbers:
                    yield number, line.removeprefix("\ufeff")  # joined files repeat the mark
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as 'CSV UTF-8'.") from None


def take_batch[T: (Line, Record)](items: Iterator[T], max_count: int, max_size: int) -> list[T]:
    """The next `max_count` items, or as many as reach `max_size` characters."""
    batch, size = [], 0
    for item in islice(items, max_count):
        batch.append(item)
        if (size := size + len(item[1])) >= max_size:
            break
    return batch


class RecordReader:
    """pyarrow accepts a misplaced quote and then loses rows, so quotes are validated here."""

    def __init__(self, path: Path, delimiter: str, sample: list[Line]) -> None:
        self.path, self.delimiter, self.separator = path, delimiter, Dialect(delimiter).separator
        unquoted_rows = [self.split_text(text) for _, text in sample if '"' not in text]
        self._end_cells = {(end, row[end]) for row in unquoted_rows for end in (0, -1)}
        # Quotes that enclose whole cells, and no delimiter or line break, need no closer look.
        separator = re.escape(self.separator)
        cell = f'(?:"[^"{separator}]*+"|[^"{separator}\\r\\n]*+)'
        simple_line = "(?!)" if delimiter == SPACES else f"{cell}(?:{separator}{cell})*+\\r?\\n?"
        self._is_simple = re.compile(simple_line).fullmatch
        self.is_quoted = delimiter != SINGLE_COLUMN or ".csv" in path.name.lower()
        if delimiter == "\t" and len({text.count("\t") for _, text in sample[1:]}) == 1:
            try:
                list(self.read(iter(sample)))
            except InputError:  # in many such files, a quote is ordinary text
                self.is_quoted = False

    def read(self, lines: Iterator[Line]) -> Iterator[Record]:
        for number, line in lines:
            if self.is_quoted and '"' in line and not self._is_simple(line):
                yield self._read_quoted(number, line, lines)
                continue
            text = line.rstrip("\r\n")
            if self.delimiter in (SPACES, UNDELIMITED):
                text = self.separator.join(text.split() if self.delimiter else text.strip())
            if self.separator in text or text.strip():
                yield Record(number, text, text.count(self.separator) + 1)

    def split_text(self, text: str) -> list[str]:
        """Without regard to quotes."""
        return text.rstrip("\r\n").split(self.separator)

    def _read_quoted(self, number: int, line: str, lines: Iterable[Line]) -> Record:
        texts = [line.strip() + "\n" if self.delimiter == SPACES else line]

        def generate_texts() -> Iterator[str]:
            yield texts[0]
            for _, text in lines:
                texts.append(text)
                yield text

        has_padded_quote = self.separator != " " and f'{self.separator} "' in line
        is_padded = has_padded_quote or self.delimiter == SPACES
        reader = csv.reader(
            generate_texts(), delimiter=self.separator, skipinitialspace=is_padded, strict=True
        )
        try:
            cells = next(reader)
        except csv.Error as error:
            raise InputError(
                f"{self.path}, line {number}: a quote is out of place ({error})."
            ) from None
        rows = [self.split_text(text) for text in texts[1:] if text.strip()]
        if len(cells) > 1 and rows and all(self._resembles_data(row, len(cells)) for row in rows):
            raise InputError(
                f"{self.path}, line {number}: a quote is not closed, and takes in the next rows."
            )
        if is_padded:  # pyarrow would keep the spaces and the quotes
            quoted_cells = ('"{}"'.format(cell.replace('"', '""')) for cell in cells)
            return Record(number, self.separator.join(quoted_cells), len(cells))
        return Record(number, "".join(texts).rstrip("\r\n"), len(cells))

    def _resembles_data(self, row: list[str], width: int) -> bool:
        return len(row) >= width and not self._end_cells.isdisjoint([(0, row[0]), (-1, row[-1])])
