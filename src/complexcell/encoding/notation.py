"""How a column's values are written as text. Each cell is parsed without regard to any other."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import lru_cache
from typing import Self

lazy import numpy as np
lazy import pandas as pd

lazy from complexcell.encoding.value_types import ValueType

DEFAULT_MISSING_MARKERS = "NA", "NaN", "?"
OTHER_MARKS = {".": ",", ",": "."}
BOOLEANS = {"false": False, "true": True}

_SIGN = "[-+−]?"
PLAIN_NUMBER = re.compile(rf"{_SIGN}(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?", re.ASCII)
GROUPED_NUMBER = re.compile(
    rf"{_SIGN}[1-9]\d?\d?([.,])\d{{3}}(\1\d{{3}})*((?!\1)[.,]\d*)?", re.ASCII
)
_POINT_DECIMAL = re.compile(r"-?[0-9]{1,99}\.[0-9]+")
ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d(\.\d+)?)? ?(Z|[-+]\d\d(:?\d\d)?)?)?")
_TIME_ZONE = re.compile(r"\d:\d\d[\d:.]* ?(Z|UTC|[-+]\d\d(:?\d\d)?)$")


@dataclass(frozen=True)
class Notation:
    """The marks matter only for a number such as 2,960, in which the mark could be either."""

    decimal_marks: str = ""  # empty if no training file has settled it
    group_mark: str = ""  # between thousands
    date_format: str = "ISO8601"
    spellings: list[str] = field(default_factory=list)  # the texts of observed values

    def with_decimal_mark(self, mark: str) -> Self:
        """The other mark then separates thousands."""
        return replace(self, decimal_marks=mark, group_mark=OTHER_MARKS[mark])

    def parse(
        self, values: Sequence[object] | np.ndarray, value_type: ValueType, has_zone: bool = False
    ) -> list[object]:
        """Each cell as a value of this type, or None. A date must agree with `has_zone`."""
        if value_type == "number":
            return list(map(self.parse_number, values))
        if value_type == "boolean":
            return [BOOLEANS.get(str(value).lower()) for value in values]
        if value_type == "text":
            return [None if value is None else str(value) for value in values]
        # pandas would take a bare number for nanoseconds.
        cells = pd.Index([str(v) if isinstance(v, int | float) else v for v in values], object)
        if value_type == "duration":
            times = pd.to_timedelta(
                cells.where(~cells.map(is_number).astype(bool)), errors="coerce"
            )
        else:
            times = pd.to_datetime(cells, format=self.date_format, utc=True, errors="coerce")
            times = times.where([has_time_zone_mark(value) == has_zone for value in values])
            times = times if has_zone else times.tz_localize(None)
        return [None if time is pd.NaT else time for time in times]

    def parse_number(self, value: object) -> int | float | None:
        """An integer of up to 64 bits stays exact."""
        if not isinstance(value, str):
            number = float(value) if isinstance(value, Decimal) else value
            return number if isinstance(number, int | float) and math.isfinite(number) else None
        if self.decimal_marks != "," and _POINT_DECIMAL.fullmatch(value):  # the most frequent form
            return float(value)
        is_plain = PLAIN_NUMBER.fullmatch(value)
        if grouped := GROUPED_NUMBER.fullmatch(value):
            if not is_plain or grouped[1] == self.group_mark:
                value = value.replace(grouped[1], "")
            elif grouped[1] not in (self.decimal_marks or "."):
                return None
        elif not is_plain:
            return None
        value = value.replace("−", "-").replace(",", ".")
        if len(value) <= 20 and value.lstrip("+-").isdigit() and abs(int(value)) < 2**63:
            return int(value)
        return number if math.isfinite(number := float(value)) else None

    def find_missing(
        self, values: Sequence[object], markers: Sequence[str], ignore_case: bool = False
    ) -> list[bool]:
        """A marker that is a number matches that number in any spelling."""
        texts, numbers = _parse_markers(tuple(markers))
        return [
            value is None
            or value in markers
            or (ignore_case and isinstance(value, str) and value.casefold() in texts)
            or (bool(numbers) and self.parse_number(value) in numbers)
            for value in values
        ]


def is_number(value: object) -> bool:
    """In any notation."""
    if isinstance(value, str):
        return bool(PLAIN_NUMBER.fullmatch(value) or GROUPED_NUMBER.fullmatch(value))
    return isinstance(value, int | float | Decimal)


def is_word(value: object) -> bool:
    """Whether it is text that is no number and no date."""
    return isinstance(value, str) and not is_number(value) and not ISO_DATE.fullmatch(value)


def has_time_zone_mark(value: object) -> bool:
    if isinstance(value, str):
        return bool(_TIME_ZONE.search(value))
    return getattr(value, "tzinfo", None) is not None


@lru_cache(8)
def _parse_markers(markers: tuple[str, ...]) -> tuple[set[str], set[int | float | None]]:
    numbers = set(map(Notation().parse_number, markers)) - {None}
    return {marker.casefold() for marker in markers}, numbers
