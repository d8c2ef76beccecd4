"""The form of a model's training data, in which new data is read and results are written."""

import json
import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import numpy as np
lazy import pandas as pd

from complexcell.data.tables.dialect import Dialect
from complexcell.encoding.notation import DEFAULT_MISSING_MARKERS, Notation
from complexcell.files import StrPath, save_text
lazy from complexcell.encoding.codecs import TableCodec
lazy from complexcell.encoding.inputs import Table
lazy from complexcell.encoding.schema import Schema
lazy from complexcell.encoding.serialization import Json


@dataclass(frozen=True)
class DataFormat:
    """Its fields' names, and those of `Dialect` and `Notation`, are keys of the model file."""

    shape: Sequence[int]  # of one item
    names: list[str] | None = None  # of the model's columns. Pixels have none
    unit_names: list[str] | None = None
    array_dtype: str = "int8"
    bit_spellings: Sequence[str] = ("0", "1")
    notations: list[Notation] = field(default_factory=list)  # unless all the columns are bits
    missing_markers: Sequence[str] = DEFAULT_MISSING_MARKERS
    dialect: Dialect | None = None
    column_indices: list[int] = field(default_factory=list)  # among a file's `file_width` columns
    file_width: int = 0
    id_names: list[str] = field(default_factory=list)
    preprocessing: dict[str, Json] | None = None  # for images
    is_documents: bool = False

    @classmethod
    def from_json(cls, metadata: dict[str, Json]) -> Self:
        notations = [Notation(**notation) for notation in metadata["notations"]]
        dialect = metadata["dialect"] and Dialect(**metadata["dialect"])
        return replace(cls(**metadata), notations=notations, dialect=dialect)

    def to_json(self) -> dict[str, Json]:
        dialect = self.dialect and vars(self.dialect)
        return vars(self) | {"notations": list(map(vars, self.notations)), "dialect": dialect}

    @classmethod
    def load(cls, path: StrPath) -> Self:
        return cls.from_json(json.loads(Path(path).read_bytes()))

    def save(self, path: StrPath) -> None:
        save_text(path, json.dumps(self.to_json()))

    @property
    def has_names(self) -> bool:
        """False if the columns are only numbered."""
        return any(name != str(index) for index, name in enumerate(self.names or ()))

    @property
    def labels(self) -> Sequence[Hashable]:
        """Of a frame's columns."""
        return self.titles if self.has_names else range(math.prod(self.shape))

    @property
    def titles(self) -> list[str]:
        """Of a file's columns."""
        return self.names or [f"pixel{index}" for index in range(math.prod(self.shape))]

    def build_codec(self, schema: Schema, has_threshold: bool = False) -> TableCodec:
        arguments = self.notations, self.bit_spellings, self.missing_markers, has_threshold
        return TableCodec.from_schema(schema, *arguments)

    def name_bits(self, x: np.ndarray) -> Table:
        """Probabilities stay an array, since a frame holds numbers."""
        is_named = self.has_names and x.dtype.kind != "f"
        return pd.DataFrame(x, columns=self.names, copy=False) if is_named else x

    def restore_bits(self, bits: Table) -> np.ndarray:
        """In the source's own coding and shape."""
        off = -1 if self.bit_spellings[0].startswith("-") else 0
        return np.array([off, 1], self.array_dtype)[np.asarray(bits, int)].reshape(-1, *self.shape)
