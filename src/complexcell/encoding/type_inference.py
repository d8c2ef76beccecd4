"""Settling a column's type and notation, once, from all the cells of the training file."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from warnings import catch_warnings

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from complexcell.encoding.cells import Cells
from complexcell.encoding.columns import MAX_LEVELS, is_high_cardinality
from complexcell.encoding.notation import (
    BOOLEANS,
    GROUPED_NUMBER,
    ISO_DATE,
    OTHER_MARKS,
    PLAIN_NUMBER,
    Notation,
    has_time_zone_mark,
    is_number,
    is_word,
)
from complexcell.encoding.value_types import ORDERED_TYPES, ValueType, get_value_type
from complexcell.errors import InputError, warn

MAX_STRAY_FRACTION = 0.1  # of a column's cells. So little text among numbers is probably an error
_QUANTITY = re.compile(
    r"[-+(]?([A-Z]{0,3}[$€£¥₹₩₽<>~≈]|[A-Z]{3} ) ?-?\d.*"  # $12, EUR 12
    r"|[-+−(]?\d[\d.,]*(\W.*|[^\W\d]{1,3})"  # 12 kg, 12%, 12kg, 31/1/27
    r"|([A-Z][a-z]+,? )+\d\d?,? \d.*"  # Jan 31, 2027
)


@dataclass(frozen=True)
class TypeInference:
    """Each method takes the cells of one column. A role is auto, category, number or date."""

    missing_markers: Sequence[str]
    decimal_mark: str | None = None  # if the user has set it
    default_decimal_mark: str = "."

    def infer(self, cells: Cells, role: str) -> tuple[pd.Series, Notation]:
        """The column's values, as a categorical unless they are to be binned."""
        notation = self._infer_marks(cells) if role in ("auto", "number") else Notation()
        observed = self._get_observed(cells, notation, ignore_case=True)
        value_type = _choose_type(observed, role, cells.typing)
        if value_type == "date" and role == "date":
            notation = Notation(date_format=_infer_date_format(cells, observed))
        has_zone = value_type == "date" and any(map(has_time_zone_mark, observed[:1]))
        values = dict(zip(observed, notation.parse(observed, value_type, has_zone), strict=True))
        if not _check_values(cells, values, value_type, role):
            value_type = "text"

        distinct_count = len(set(values.values()))
        is_categorical = role == "category" or (role == "auto" and distinct_count <= MAX_LEVELS)
        if value_type == "text" or (is_categorical and distinct_count < len(values)):
            values = {value: str(value) for value in self._get_observed(cells, notation)}
            _check_categories(cells, list(map(str, values)), role)
            is_categorical = True
        notation = replace(notation, spellings=list(map(str, values)))
        return _build_series(cells, values, is_categorical), notation

    def adopt(self, cells: Cells, column: pd.Series, role: str) -> tuple[pd.Series, Notation]:
        """Like `infer`, for a column that has a type, which only a role can override."""
        value_type = get_value_type(column)
        if role in ("number", "date") and role != value_type:
            return self.infer(cells, role)
        if self.missing_markers:
            is_missing = Notation().find_missing(cells.values, self.missing_markers)
            column = column.convert_dtypes().mask(cells.expand(is_missing)[:, 0])
        is_many = column.nunique() > MAX_LEVELS
        if role in ("number", "date") or (
            role == "auto" and is_many and value_type in ORDERED_TYPES
        ):
            return column, Notation()
        is_declared = isinstance(column.dtype, pd.CategoricalDtype)
        column = column.astype("category").cat.remove_unused_categories()
        if value_type == "text":
            texts = list(map(str, column.cat.categories))
            _check_categories(cells, texts, "category" if is_declared else role)
        return column, Notation()

    def _get_observed(
        self, cells: Cells, notation: Notation, ignore_case: bool = False
    ) -> list[object]:
        values = list(dict.fromkeys(cells.values))
        is_missing = notation.find_missing(values, self.missing_markers, ignore_case)
        return [value for value, flag in zip(values, is_missing, strict=True) if not flag]

    def _infer_marks(self, cells: Cells) -> Notation:
        if self.decimal_mark:
            return Notation().with_decimal_mark(self.decimal_mark)
        texts = [value for value in cells.values if isinstance(value, str)]
        if self.default_decimal_mark == "." and not any("," in text for text in texts):
            return Notation(".")
        decimal_marks, group_marks, ambiguous = set[str](), set[str](), dict[str, str]()
        for text in texts:
            plain, grouped = PLAIN_NUMBER.fullmatch(text), GROUPED_NUMBER.fullmatch(text)
            if plain and grouped:
                ambiguous.setdefault(grouped[1], text)
            elif grouped:
                group_marks.add(grouped[1])
            elif plain:
                decimal_marks.update(mark for mark in ".," if mark in text)
        decimal_marks |= {OTHER_MARKS[mark] for mark in group_marks}
        decimal_marks |= ambiguous.keys() & {self.default_decimal_mark}
        if ambiguous and len(decimal_marks) != 1 and _is_majority(map(is_number, texts)):
            mark, text = ambiguous.popitem()
            raise InputError(
                f"{cells.describe_first(text)}, where {mark!r} could be a decimal mark or could "
                'separate thousands. Set data.decimal to "." or ",".'
            )
        mark = decimal_marks.pop() if len(decimal_marks) == 1 else self.default_decimal_mark
        is_grouped = group_marks or ambiguous.keys() - {mark}
        return Notation().with_decimal_mark(mark) if is_grouped else Notation(mark)


def is_measurement(values: Sequence[object]) -> bool:
    """Whether most are numbers, dates, or text such as $12 that is written around one."""
    texts = [value for value in values[:1000] if isinstance(value, str)]
    word_count = sum(is_word(text) and not _QUANTITY.fullmatch(text) for text in texts)
    return 2 * word_count < len(values[:1000]) and not any(map(_is_code, texts))


def _is_code(text: str) -> bool:
    """Whether it has digits that a number would lose, as 007 does."""
    if len(text) < 2 or not text.isdigit():
        return False
    return text[0] == "0" or (len(text) > 18 and not isinstance(Notation().parse_number(text), int))


def _is_majority(flags: Iterable[bool]) -> bool:
    flag_list = list(flags)
    return 2 * sum(flag_list) > len(flag_list)


def _choose_type(observed: list[object], role: str, typing: str) -> ValueType:
    """The type of most of the distinct values."""
    if role in ("number", "date"):
        return "number" if role == "number" else "date"
    texts = [value for value in observed if isinstance(value, str)]
    if typed_values := [value for value in observed if not isinstance(value, str)]:
        is_date = all(hasattr(value, "year") for value in typed_values)
        return "date" if is_date else get_value_type(pd.Index(typed_values, object))
    if all(text.lower() in BOOLEANS for text in texts):
        return "boolean"
    if _is_majority(bool(ISO_DATE.fullmatch(text)) for text in texts[:1000]):
        return "date"
    has_numbers = any(map(is_number, texts)) and not any(map(_is_code, texts))
    return "number" if has_numbers and typing == "text" else "text"


def _infer_date_format(cells: Cells, observed: list[object]) -> str:
    """The one format that fits every cell."""
    formats, results = ["ISO8601"], dict[tuple[pd.Timestamp, ...], str]()
    texts = list(map(str, observed))
    with catch_warnings(action="ignore"):  # pandas warns if a text contradicts `dayfirst`
        for text in texts[:20]:
            is_year_first = text[:4].isdigit()
            formats += [guess_datetime_format(text, flag) for flag in {False, not is_year_first}]
    for date_format in filter(None, dict.fromkeys(formats)):
        with suppress(ValueError):
            dates = pd.to_datetime(texts, format=date_format, utc=True)
            results.setdefault(tuple(dates), date_format)
    if len(results) > 1:
        raise InputError(
            f"{cells.describe_first(observed[0])}, in which the day and the month could be in "
            "either order. Write dates as 2027-01-31."
        )
    return next(iter(results.values()), "ISO8601")


def _check_values(
    cells: Cells, values: dict[object, object], value_type: ValueType, role: str
) -> bool:
    """Whether all the cells were parsed. If only a few were not, those are probably errors."""
    strays = dict.fromkeys(cell for cell, value in values.items() if value is None)
    if not strays or role == "category":
        return not strays
    stray_count = cells.expand([value in strays for value in cells.values]).sum()
    observed_count = cells.expand([value in values for value in cells.values]).sum()
    is_mostly_parsed = len(values) - len(strays) > max(MAX_LEVELS, len(strays))
    if (
        role == "auto"
        and not is_mostly_parsed
        and stray_count > MAX_STRAY_FRACTION * observed_count
    ):
        return False
    raise InputError(
        f"{cells.describe_first(next(iter(strays)))}, which is not a {value_type} like the others. "
        "If it marks a missing value, add it to data.missing. If the line is not data, add it to "
        f"data.skip_rows. For categories, set data.columns to {{{cells.names[0]}: category}}."
    )


def _check_categories(cells: Cells, texts: list[str], role: str) -> None:
    name = cells.names[0]
    if role == "auto" and len(texts) > MAX_LEVELS and is_measurement(texts):
        first_value = next(value for value in cells.values if str(value) == texts[0])
        raise InputError(
            f"{cells.describe_first(first_value)}. Write numbers as 1234.5, without units, or set "
            f"data.columns to {{{name}: date}}, or else to number, category, id or ignore."
        )
    observed_count = cells.is_filled.sum()
    if role == "auto" and is_high_cardinality(len(texts), observed_count):
        raise InputError(
            f"Column {name!r} looks like ids or free text: it has {len(texts):,} distinct values. "
            f"Set data.columns to {{{name}: id}}, or else to ignore or category."
        )
    groups = defaultdict[object, list[str]](list)
    for text in texts:
        number = None if _is_code(text) else Notation(".,").parse_number(text)
        groups[text.casefold() if number is None else number].append(repr(text))
    if similar := [", ".join(sorted(group)) for group in groups.values() if len(group) > 1]:
        warn(
            f"Column {name!r} has categories that differ only in case or in the spelling of a "
            f"number, and they stay apart: {'; '.join(similar[:5])}."
        )


def _build_series(cells: Cells, values: dict[object, object], is_categorical: bool) -> pd.Series:
    """`values` maps each cell that is not missing to its value."""
    distinct_values = list(dict.fromkeys(values.values()))
    if is_categorical:
        distinct_values.sort()
    indices = {value: index for index, value in enumerate(distinct_values)}
    codes = cells.expand([indices.get(values.get(cell), -1) for cell in cells.values], np.int32)
    if is_categorical:
        dtype = _build_categorical_dtype(*distinct_values)
        return pd.Series(pd.Categorical.from_codes(codes[:, 0], dtype=dtype, validate=False))
    index = pd.Index(distinct_values)
    array = pd.array(index, "Int64") if index.dtype == np.int64 else index.array
    return pd.Series(array.take(codes[:, 0], allow_fill=True))


@lru_cache(64, typed=True)  # the columns of a wide table mostly have the same categories
def _build_categorical_dtype(*values: object) -> pd.CategoricalDtype:
    return pd.CategoricalDtype(list(values))
