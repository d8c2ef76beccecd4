"""Checks on a training table that stop the run where two readings are plausible."""

import re

import numpy as np
import pandas as pd

from complexcell.data.options import ReaderOptions
from complexcell.data.tables.dialect import normalize_name
from complexcell.data.tables.header import SAMPLE_ROWS, find_new_words, profile_columns
from complexcell.data.tables.roles import ID_NAME, parse_numbers
from complexcell.encoding.cells import Cells
from complexcell.encoding.columns import MAX_LEVELS
from complexcell.encoding.notation import is_word
from complexcell.errors import InputError

_TOTALS = re.compile(r"((grand|column) )?(mean|average|median|sum|totals?)\b.{0,12}")
_TALLY_NAME = re.compile(r"n|counts?|freq(uency)?|tally|weights?|multiplicity")
MAX_CATEGORY_FRACTION = 0.25  # of distinct values, in a column where a new word is a surprise


def check_first_row(cells: Cells, options: ReaderOptions) -> None:
    """A second header, such as a survey's question texts or units, does not fit the columns."""
    sample = cells.select_rows(slice(SAMPLE_ROWS)).select_columns(range(len(cells.names)))
    is_new = find_new_words(sample, options)
    if options.header != "auto" or not is_new.any():
        return
    is_numeric, distinct_fractions = profile_columns(sample)
    is_misfit = is_new & (is_numeric | (distinct_fractions <= MAX_CATEGORY_FRACTION))
    is_fit = ~is_new & pd.notna(sample.clean_values[sample.codes[0]])
    if is_misfit.sum() > max(1, 2 * is_fit.sum()):
        raise InputError(
            f"{cells.get_location(0)}, does not fit its columns, and seems to be a second header. "
            "If so, add it to data.skip_rows. If it is data, set data.header to true."
        )


def check_last_row(cells: Cells) -> None:
    """A row of totals, or a note."""
    if len(cells) < 5 or len(cells.names) < 2:
        return
    last_row = {index: cells.values[code] for index, code in enumerate(cells.codes[-1])}
    last_row = {index: value for index, value in last_row.items() if value is not None}
    if not last_row:
        return
    index, value = min(last_row.items(), key=lambda cell: not is_word(cell[1]))  # the first word
    is_new = is_word(value) and (cells.codes[:, index] == cells.codes[-1, index]).sum() == 1
    is_note = len(last_row) == 1 and " " in str(value)
    is_named = is_new and (is_note or _TOTALS.fullmatch(normalize_name(value)))
    if is_named or _holds_totals(cells, [i for i, v in last_row.items() if not is_word(v)]):
        raise InputError(
            f"{cells.get_location(-1)}, has {value!r}, and seems to be a summary or a "
            "note. If so, add it to data.skip_rows. If it is data, give the column "
            f"{cells.names[0]!r} a role in data.columns."
        )


def _holds_totals(cells: Cells, indices: list[int]) -> bool:
    """Whether each of the last row's numbers is its column's sum, or a mean that no row has."""
    for index in indices:
        column = cells.select_columns([index])
        *numbers, last = parse_numbers(column)[column.codes[:, 0]]
        if np.count_nonzero(np.nan_to_num(numbers)) < 3 or last in numbers:
            return False
        is_sum = np.isclose(last, np.nansum(numbers), rtol=1e-4)
        is_integer = not (np.array(numbers) % 1 > 0).any()
        is_mean = abs(last - np.nanmean(numbers)) <= (0.05 * (last % 1 > 0) if is_integer else 1e-6)
        if not (is_sum or is_mean):
            return False
    return bool(indices)


def check_column(cells: Cells, is_na_doubtful: bool) -> None:
    """Of a column that has no role. NA is doubtful if other missing cells are empty."""
    name, key = cells.names[0], normalize_name(cells.names[0])
    if (
        len(cells.values) > MAX_LEVELS
        and ID_NAME.fullmatch(key)
        and not (parse_numbers(cells) % 1 > 0).any()
    ):
        raise InputError(
            f"Column {name!r} is named like an id, but its values repeat. Set data.columns to "
            f"{{{name}: id}} to leave it out, or to {{{name}: category}} or {{{name}: number}}."
        )
    if is_na_doubtful and "NA" in cells.values and sum(map(is_word, cells.values)) > 1:
        raise InputError(
            f"{cells.describe_first('NA')}, but other missing cells are empty. If NA is a "
            "category, set data.missing to []. If it is a missing value, set it to [NA]."
        )


def check_tally(cells: Cells, indices: list[int]) -> None:
    """A column may count how often each distinct row occurs. `indices` are those with no role."""
    for index in indices:
        if not _TALLY_NAME.fullmatch(normalize_name(name := cells.names[index])):
            continue
        counts = parse_numbers(cells.select_columns([index]))
        other_codes = pd.DataFrame(np.delete(cells.codes, index, axis=1))
        is_count = (counts >= 0).all() and (counts % 1 == 0).all() and counts.max() > 2
        if is_count and not other_codes.empty and not other_codes.duplicated().any():
            raise InputError(
                f"Column {name!r} may say how often each row occurs. If so, set data.columns to "
                f"{{{name}: weight}}, and if not, to {{{name}: number}}."
            )
