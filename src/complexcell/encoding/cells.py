"""A table's cells as its file has them, before any column has a type."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, Self

import numpy as np
import pandas as pd

from complexcell.errors import InputError
from complexcell.files import unescape_formula

# Every cell is text; each cell has a type of its own; or each column has one.
type Typing = Literal["text", "cells", "columns"]


@dataclass(frozen=True)
class Cells:
    """Dictionary-encoded, so that a value is stored and parsed once however often it occurs."""

    codes: np.ndarray  # rows x columns, of indices into `raw_values`
    raw_values: np.ndarray  # of objects
    clean_values: np.ndarray  # the same, without padding or a formula guard. None if empty
    names: list[str]
    locations: pd.MultiIndex  # of each row, such as ("pets.csv, line", 7)
    typing: Typing = "text"

    @classmethod
    def from_codes(
        cls,
        codes: np.ndarray,
        raw_values: np.ndarray,
        prefix: str,
        numbers: Sequence[int],
        typing: Typing = "text",
    ) -> Self:
        """The columns are named by their indices. `prefix` and `numbers` locate the rows."""
        codes = codes.astype(np.min_scalar_type(len(raw_values)), order="F")
        names, clean_values = list(map(str, range(codes.shape[1]))), raw_values
        if typing != "columns":
            cleaned = (clean_text(v) or None if isinstance(v, str) else v for v in raw_values)
            clean_values = np.fromiter(cleaned, object, len(raw_values))
        locations = pd.MultiIndex.from_product([[prefix], numbers])
        return cls(codes, raw_values, clean_values, names, locations, typing)

    @classmethod
    def from_array(
        cls, array: np.ndarray, prefix: str, numbers: Sequence[int], typing: Typing = "text"
    ) -> Self:
        codes, raw_values = _factorize(array.ravel())
        return cls.from_codes(codes.reshape(array.shape), raw_values, prefix, numbers, typing)

    @classmethod
    def from_frame(cls, frame: pd.DataFrame, prefix: str, numbers: Sequence[int]) -> Self:
        codes, value_groups, value_count = np.empty(frame.shape, np.uint32, "F"), [], 0
        for index, (name, column) in enumerate(frame.items()):
            try:
                column_codes, raw_values = _factorize(column)
            except TypeError, NotImplementedError:
                raise InputError(f"{prefix}s have nested values in column {name!r}.") from None
            codes[:, index] = column_codes + value_count
            value_groups.append(raw_values)
            value_count += len(raw_values)
        return cls.from_codes(codes, np.concatenate(value_groups), prefix, numbers, "columns")

    @classmethod
    def concatenate(cls, blocks: Sequence[Cells]) -> Cells:
        if len(blocks) == 1:
            return blocks[0]
        new_codes, raw_values = _factorize(np.concatenate([block.raw_values for block in blocks]))
        clean_values = np.empty_like(raw_values)
        clean_values[new_codes] = np.concatenate([block.clean_values for block in blocks])
        new_codes = new_codes.astype(np.min_scalar_type(len(raw_values)))
        locations = blocks[0].locations.append([block.locations for block in blocks[1:]])
        codes = np.empty((len(locations), len(blocks[0].names)), new_codes.dtype, "F")
        row_offset = value_offset = 0
        for block in blocks:
            codes[row_offset : row_offset + len(block)] = new_codes[value_offset:][block.codes]
            row_offset, value_offset = row_offset + len(block), value_offset + len(block.raw_values)
        return Cells(codes, raw_values, clean_values, blocks[0].names, locations, blocks[0].typing)

    def __len__(self) -> int:
        return len(self.codes)

    @cached_property
    def values(self) -> list[object]:
        return self.clean_values.tolist()

    @property
    def is_filled(self) -> np.ndarray:
        return pd.notna(self.clean_values)[self.codes]

    def select_rows(self, rows: slice | np.ndarray) -> Self:
        return replace(self, codes=self.codes[rows], locations=self.locations[rows])

    def select_columns(self, indices: Sequence[int]) -> Self:
        """The result has only the values that occur in it."""
        names = [self.names[index] for index in indices]
        if len(indices) == 1:  # in time that does not grow with the other columns' values
            column_codes, used_codes = pd.factorize(self.codes[:, indices[0]])
            codes = column_codes[:, None]
        else:
            used_codes = np.zeros(len(self.raw_values), bool)
            is_all = list(indices) == list(range(len(self.names)))
            used_codes[codes := self.codes if is_all else self.codes[:, indices]] = True
            if not used_codes.all():
                codes = (used_codes.cumsum() - 1).astype(codes.dtype)[codes]
        raw_values, clean_values = self.raw_values[used_codes], self.clean_values[used_codes]
        return type(self)(codes, raw_values, clean_values, names, self.locations, self.typing)

    def expand(self, per_value: Sequence[object] | np.ndarray, dtype: type = bool) -> np.ndarray:
        """From an entry for each value to an entry for each cell."""
        return np.fromiter(per_value, dtype, len(self.raw_values))[self.codes]

    def get_location(self, row: int) -> str:
        return "{} {}".format(*self.locations[row])

    def describe_first(self, value: object) -> str:
        """The start of a message about the first cell that has this value."""
        is_match = self.expand([other == value for other in self.values])
        row, column = np.argwhere(is_match)[0]
        text = "" if value is None else value
        return f"{self.get_location(row)}, has {text!r} in column {self.names[column]!r}"


def clean_text(text: str) -> str:
    return unescape_formula(text.strip())


def _factorize(values: np.ndarray | pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """Codes, and the distinct values as objects. A null is None."""
    codes, distinct_values = pd.factorize(values)
    raw_values = np.asarray(distinct_values.astype(object))
    if codes.min(initial=0) < 0:
        return np.where(codes < 0, len(raw_values), codes), np.append(raw_values, [None])
    return codes, raw_values
