"""Which row of a table is its header."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from complexcell.data.options import ReaderOptions
from complexcell.data.tables.dialect import MAX_TITLE_ROWS, normalize_name
from complexcell.encoding.cells import Cells
from complexcell.encoding.notation import DEFAULT_MISSING_MARKERS, Notation, is_word
from complexcell.errors import InputError

SAMPLE_ROWS = 1000
MAX_CHANCE_RUN = 20  # a longer row of 0, 1, 2 and so on is not data
MAX_REPEATED_FRACTION = 0.1  # of the rows. A row that is more frequent is not a repeated header


def find_header(cells: Cells, options: ReaderOptions) -> int | None:
    """The index of the header in a table's first block. The rows above it are a title."""
    if options.header is False:
        return None
    cells = cells.select_rows(slice(SAMPLE_ROWS))
    if (index := _find_names(cells, options.expected_names)) is not None:
        return index

    is_filled = cells.is_filled
    filled_counts = is_filled.sum(axis=1)
    is_full = 2 * filled_counts > is_filled.any(axis=0).sum()
    is_full |= (filled_counts > 0) & ~is_filled[:, 0] & (len(cells.names) == 2)  # pandas' index
    index = int(is_full[:MAX_TITLE_ROWS].argmax())
    if options.header is True or _is_header(cells.select_rows(slice(index, None)), options):
        return index
    for row in range(index):
        if find_new_words(cells.select_rows(slice(row, None)), options).any():
            raise _build_question(cells, row, "If it is a title, add it to data.skip_rows. ")
    return None


def find_new_words(cells: Cells, options: ReaderOptions) -> np.ndarray:
    """For each cell of the first row, whether it is a word that does not recur in its column."""
    codes = pd.factorize(cells.clean_values, use_na_sentinel=False)[0].astype(cells.codes.dtype)[
        cells.codes
    ]
    is_equal = codes[1:] == codes[0]
    is_copy = is_equal.all(axis=1)
    if is_copy.sum() <= max(1, MAX_REPEATED_FRACTION * len(codes)):
        is_equal = is_equal[~is_copy]
    markers = DEFAULT_MISSING_MARKERS if options.missing == "auto" else options.missing
    first_row = cells.clean_values[cells.codes[0]]
    are_words = np.array([is_word(value) and value not in markers for value in first_row])
    return are_words & ~is_equal.any(axis=0)


def profile_columns(cells: Cells) -> tuple[np.ndarray, np.ndarray]:
    """Below the first row: whether each column has mostly numbers, and its distinct fraction."""
    body = cells.select_rows(slice(1, None))
    filled_counts = body.is_filled.sum(axis=0)
    word_counts = body.expand(list(map(is_word, cells.values))).sum(axis=0)
    distinct_counts = 1 + (np.diff(np.sort(body.codes, axis=0), axis=0) > 0).sum(axis=0)
    return 2 * word_counts < filled_counts, distinct_counts / max(len(body), 1)


def _find_names(cells: Cells, names: Sequence[str]) -> int | None:
    """The row that has most of `names`. Names that are numbers must all be there, in order."""
    expected = list(map(normalize_name, names))
    has_words = any(map(is_word, expected))
    for index, codes in enumerate(cells.codes[:MAX_TITLE_ROWS] if expected else []):
        row = [
            normalize_name(cells.values[code]) for code in codes if cells.values[code] is not None
        ]
        if 2 * len(set(row) & set(expected)) > len(expected) if has_words else row == expected:
            return index
    return None


def _is_header(cells: Cells, options: ReaderOptions) -> bool:
    """Whether the first row is one. If it could be either, the user is asked."""
    first_row = cells.clean_values[cells.codes[0]]
    is_new, is_empty = find_new_words(cells, options), pd.isna(first_row)
    is_numeric, distinct_fractions = profile_columns(cells)
    if (is_new & is_numeric).any() or 2 * is_new.sum() > (~is_empty).sum():
        return True
    has_index = is_empty[0] and len(cells) > 5 and distinct_fractions[0] == 1

    numbers = np.array(Notation().parse(first_row[~is_empty], "number"), float)
    if len(numbers) > 1 and (np.diff(numbers) > 0).all():  # such as 0, 1, 2, or years
        body = cells.select_rows(slice(1, None)).select_columns(np.flatnonzero(~is_empty).tolist())
        integers = [n for n in Notation().parse(body.values, "number") if isinstance(n, int)]
        limit = max(integers, default=-2) + 1
        if (np.diff(numbers) == 1).all() and (len(numbers) > 2 or numbers[0] == 0):
            if has_index or len(numbers) > MAX_CHANCE_RUN or numbers[-1] > limit:
                return True
            raise _build_question(cells, 0)
        if numbers[0] > 2 * abs(limit) and len(numbers) > 2 and not (numbers % 1).any():
            raise _build_question(cells, 0)
    if is_new.any() or (has_index and not is_numeric[0]):
        raise _build_question(cells, 0)
    return False


def _build_question(cells: Cells, row: int, hint: str = "") -> InputError:
    return InputError(
        f"{cells.get_location(row)}, could be a header or a row of data. {hint}Set data.header to "
        "true or false."
    )
