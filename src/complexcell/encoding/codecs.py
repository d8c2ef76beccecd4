"""From a file's cells to the values that a fitted model takes, and from its values to text."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Self

import numpy as np
import pandas as pd

from complexcell.encoding.bins import BinnedColumn, EmpiricalBins, InterpolatedBins
from complexcell.encoding.categories import MISSING, UNKNOWN, CategoricalColumn, normalize_value
from complexcell.encoding.cells import Cells, clean_text
from complexcell.encoding.columns import Column
from complexcell.encoding.notation import BOOLEANS, Notation
from complexcell.encoding.value_types import Dtype, ValueType, get_value_type, has_time_zone
from complexcell.errors import InputError
lazy from complexcell.encoding.inputs import Table, to_frame
lazy from complexcell.encoding.schema import MixedSchema, Schema

# The pairs of values that a table of bits may use for 0 and 1.
BIT_CODINGS = (0, 1), (-1, 1), ("false", "true"), ("no", "yes")


@dataclass(frozen=True)
class ColumnCodec:
    column: Column
    notation: Notation
    missing_markers: Sequence[str] = ()

    def parse(self, cells: Cells, ignore_unknown: bool = False) -> tuple[np.ndarray, np.ndarray]:
        """The cells' values as objects, and the mask of missing cells. Both have one column."""
        values, is_text = self._parse_values(cells.values), self._value_type == "text"
        is_missing = self.notation.find_missing(cells.values, self.missing_markers, not is_text)
        for index, (raw_value, value) in enumerate(
            zip(cells.raw_values, cells.values, strict=True)
        ):
            if not isinstance(self.column, BinnedColumn):
                # A category's own text takes precedence over a marker, such as NA.
                state = self._indices_by_text.get(raw_value, UNKNOWN)
                is_missing[index] &= state == UNKNOWN
                if state == UNKNOWN:
                    state = self._indices_by_text.get(str(value), self.column.find_index(value))
                if state == UNKNOWN and values[index] is not None:
                    state = self.column.find_index(values[index])
                values[index] = None if state in (UNKNOWN, MISSING) else self._known_values[state]
            if is_missing[index]:
                values[index] = None
            elif values[index] is None and not ignore_unknown:
                raise InputError(f"{cells.describe_first(value)}, {self._describe_failure()}.")
        return cells.expand(values, object), cells.expand(is_missing)

    def format(self, values: pd.Series) -> np.ndarray:
        """Each value as the training file spelled it, or else as pandas writes it."""
        codes, distinct_values = pd.factorize(values)
        if isinstance(self.column, InterpolatedBins):
            texts = self._format_default(pd.Index(distinct_values, self.column.dtype))
            texts = [text.removesuffix(".0").removesuffix(",0") for text in texts]
        else:
            texts = [
                self._spellings.get(normalize_value(value)) or str(value)
                for value in distinct_values
            ]
        return np.array([*texts, None], object)[codes]

    def with_spellings(self, cells: Cells) -> Self:
        texts = [value for value in cells.values if isinstance(value, str)]
        return replace(self, notation=replace(self.notation, spellings=texts))

    def prune_notation(self) -> Notation:
        """With only the spellings of the values that the model holds."""
        used_texts = set(self._spellings.values())
        spellings = [text for text in self.notation.spellings if text in used_texts]
        return replace(self.notation, spellings=spellings)

    @cached_property
    def _observed_values(self) -> pd.Index:
        if isinstance(self.column, CategoricalColumn | EmpiricalBins):
            return self.column.values
        return pd.Index(self.column.bounds[0])

    @cached_property
    def _known_values(self) -> list[object]:
        return self._observed_values.tolist()

    @cached_property
    def _value_type(self) -> ValueType:
        return get_value_type(self._observed_values)

    @cached_property
    def _indices_by_text(self) -> dict[object, int]:
        texts = list(map(str, self._known_values))
        indices = {clean_text(text): index for index, text in enumerate(texts)}
        indices |= {text: index for index, text in enumerate(texts)}
        return {text: index for text, index in indices.items() if text}

    @cached_property
    def _spellings(self) -> dict[object, str]:
        values = map(normalize_value, self._known_values)
        spellings = dict(zip(values, self._format_default(self._observed_values), strict=True))
        texts = self.notation.spellings
        pairs = zip(self._parse_values(texts), texts, strict=True)
        return spellings | {value: text for value, text in pairs if value in spellings}

    def _parse_values(self, cells: Sequence[object]) -> list[object]:
        has_zone = self._value_type == "date" and has_time_zone(self._observed_values)
        values = self.notation.parse(cells, self._value_type, has_zone)
        if str(self._observed_values.dtype).lower() == "float32":
            return [None if value is None else np.array(value, "f4").item() for value in values]
        return values

    def _format_default(self, values: pd.Index) -> list[str]:
        texts = pd.Series(values).astype(str).tolist()
        has_comma = self.notation.decimal_marks == "," or "," in "".join(self.notation.spellings)
        if self._value_type == "number" and has_comma and self.notation.group_mark != ",":
            return [text.replace(".", ",") for text in texts]
        return texts

    def _describe_failure(self) -> str:
        if not isinstance(self.column, BinnedColumn):
            return "which the model has not seen"
        hint = ". If it is one, give --decimal" if self._value_type == "number" else ""
        return f"which is not a {self._value_type} in the notation of the training data{hint}"


@dataclass(frozen=True)
class BitCodec:
    """For all the columns of a table of bits together, since they share one coding."""

    spellings: Sequence[str] = ("0", "1")
    missing_markers: Sequence[str] = ()
    has_threshold: bool = False  # the model then takes any number

    @classmethod
    def infer(cls, cells: Cells) -> Self | None:
        """None unless every cell belongs to one of `BIT_CODINGS`."""
        spellings: dict[object, str] = {}
        for value in cells.values:
            spellings.setdefault(_normalize_bit(value), str(value))
            if len(spellings) > 2:
                return None
        for off, on in BIT_CODINGS:
            if spellings.keys() <= {off, on}:
                return cls((spellings.get(off, str(off)), spellings.get(on, str(on))))
        return None

    def parse(self, cells: Cells, ignore_unknown: bool = False) -> tuple[np.ndarray, np.ndarray]:
        """Bits or probabilities, with NaN if any cell is missing, and the mask of those cells."""
        bits = BOOLEANS | {_normalize_bit(text): bit for bit, text in enumerate(self.spellings)}
        is_missing = Notation().find_missing(cells.values, self.missing_markers, ignore_case=True)
        numbers = np.full(len(cells.values), np.nan, np.float32)
        for index in np.flatnonzero(np.logical_not(is_missing)):
            key = _normalize_bit(value := cells.values[index])
            number = bits.get(key, key)
            if isinstance(number, int | float) and (self.has_threshold or 0 <= number <= 1):
                numbers[index] = number
            elif not ignore_unknown:
                expected = "a number" if self.has_threshold else " or ".join(self.spellings)
                raise InputError(f"{cells.describe_first(value)}, which is not {expected}.")
        if np.isin(numbers, (0, 1)).all():
            return numbers.astype(np.uint8)[cells.codes], np.broadcast_to(False, cells.codes.shape)
        return numbers[cells.codes], cells.expand(is_missing)

    def format(self, bits: np.ndarray) -> np.ndarray:
        return np.array(self.spellings, object)[(bits > 0.5).view(np.uint8)]


@cache
def _build_bit_column(dtype: Dtype) -> CategoricalColumn:
    return CategoricalColumn(pd.Index([0, 1]).astype(dtype), dtype, np.ones(0))


def _normalize_bit(value: object) -> object:
    number = None if isinstance(value, bool) else Notation(".,").parse_number(value)
    return str(value).casefold() if number is None else number


@dataclass(frozen=True)
class TableCodec:
    """For all the columns of a model, in their order."""

    schema: Schema
    bit_codec: BitCodec
    column_codecs: list[ColumnCodec]

    @classmethod
    def from_schema(
        cls,
        schema: Schema,
        notations: Sequence[Notation],
        bit_spellings: Sequence[str],
        missing_markers: Sequence[str],
        has_threshold: bool,
    ) -> Self:
        if isinstance(schema, MixedSchema):
            columns = schema.columns
        else:  # with notations, each column's bits are spelled as its dtype spells them
            columns = list(map(_build_bit_column, schema.dtypes or ())) if notations else []
        pairs = zip(columns, notations or [Notation()] * len(columns), strict=True)
        column_codecs = [ColumnCodec(*pair, missing_markers) for pair in pairs]
        return cls(schema, BitCodec(bit_spellings, missing_markers, has_threshold), column_codecs)

    def parse(self, cells: Cells, ignore_unknown: bool = False) -> tuple[Table, np.ndarray]:
        """The rows as the model takes them, and the mask of missing cells.

        An unknown value that is ignored is missing for the model, but not in the mask.
        """
        if isinstance(self.schema, MixedSchema):
            results = [
                codec.parse(cells.select_columns([index]), ignore_unknown)
                for index, codec in enumerate(self.column_codecs)
            ]
            values, is_missing = map(np.hstack, zip(*results, strict=True))
        else:
            values, is_missing = self.bit_codec.parse(cells, ignore_unknown)
        if self.schema.names is None:
            return values, is_missing
        return pd.DataFrame(values, columns=self.schema.names, dtype=values.dtype), is_missing

    def format(self, table: Table) -> np.ndarray:
        """The model's rows as text. A cell that has no value is None."""
        if not self.column_codecs:
            return self.bit_codec.format(np.asarray(table, np.float32))
        pairs = zip(self.column_codecs, to_frame(table).items(), strict=True)
        return np.stack([codec.format(values) for codec, (_, values) in pairs], axis=1)

    def add_spellings(self, cells: Cells) -> Self:
        """A model from Python has no spellings, and takes those of the file that it imputes."""
        codecs = [
            codec
            if codec.notation.spellings
            else codec.with_spellings(cells.select_columns([index]))
            for index, codec in enumerate(self.column_codecs)
        ]
        return replace(self, column_codecs=codecs)
