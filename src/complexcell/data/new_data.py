"""Reading new data, block by block, as a model's training data was read."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import batched, chain
from pathlib import Path

import numpy as np
import pandas as pd

from complexcell.data.arrays.matrices import TABLE_BLOCK_CELLS
from complexcell.data.arrays.numpy_files import open_array
from complexcell.data.data_format import DataFormat
from complexcell.data.discovery import find_source, is_table
from complexcell.data.images.files import find_files, is_image
from complexcell.data.images.levels import as_images
from complexcell.data.kinds import KindName
from complexcell.data.options import ReaderOptions
from complexcell.data.preprocessing import Preprocessing, list_images
from complexcell.data.summary import format_list
from complexcell.data.tables.dialect import index_names, normalize_name
from complexcell.data.tables.formats import get_suffix
from complexcell.data.tables.items import convert_items, get_data_indices, get_texts
from complexcell.data.tables.reader import Table, read_blocks
from complexcell.data.tables.roles import ID_NAME, find_roles, infer_role
from complexcell.encoding.cells import Cells
from complexcell.encoding.codecs import TableCodec
from complexcell.errors import InputError, warn
lazy from complexcell.data.documents import encode_documents
lazy from complexcell.encoding import inputs

BLOCK_FILES = 512


@dataclass(frozen=True)
class NewData:
    path: Path
    data_format: DataFormat
    codec: TableCodec
    options: ReaderOptions  # "auto" stands for the training file's choice
    ignore_unknown: bool = False

    def read_rows(self) -> Iterator[tuple[pd.DataFrame, inputs.Table]]:
        """Blocks of ids, each with its rows as the model takes them."""
        if self.data_format.preprocessing or self.data_format.is_documents:
            yield from self._read_items()
            return
        file_names = None
        for table, indices, codec in self.read_tables():
            if table.cells.names != file_names:
                file_names, id_indices = table.cells.names, self._find_ids(table.cells, indices)
                if unused := sorted(set(range(len(file_names))) - {*indices, *id_indices}):
                    listing = format_list([file_names[index] for index in unused], 5)
                    warn(f"These columns are not the model's, and are left out: {listing}.")
            x, _ = codec.parse(table.cells.select_columns(indices), self.ignore_unknown)
            yield _build_id_frame(table.cells, id_indices), x

    def read_tables(self) -> Iterator[tuple[Table, list[int], TableCodec]]:
        """Blocks of a table, with the indices of the model's columns and the codec for those."""
        if self.data_format.preprocessing or self.data_format.is_documents:
            raise InputError("This model is of images or documents, which have no missing cells.")
        for tables in self._open_files():
            first = next(tables)
            indices, codec = self._match_columns(first), self._adapt_codec(first)
            yield from ((table, indices, codec) for table in chain([first], tables))

    def _open_files(self) -> list[Iterator[Table]]:
        paths = (
            find_source(self.path, "matrix", "none").files if self.path.is_dir() else [self.path]
        )
        if not is_table(paths[0]):
            frames = (pd.DataFrame(x.reshape(len(x), -1)) for x in self._read_arrays("matrix"))
            return [(Table.from_frame(frame, self.path) for frame in frames)]
        options, dialect = self.options, self.data_format.dialect
        if self.data_format.has_names or (self.codec.schema.names and not dialect):
            options = replace(options, expected_names=self.data_format.titles)
        if dialect:
            header = dialect.has_header if options.header == "auto" else options.header
            options = replace(options, header=header, transpose=dialect.is_transposed)
            options = replace(options, expected_delimiter=dialect.delimiter)
        return [read_blocks(path, options) for path in paths]

    def _adapt_codec(self, table: Table) -> TableCodec:
        """The user's decimal mark, or else the file's default where training has settled none."""
        codecs = []
        for codec in self.codec.column_codecs:
            notation = codec.notation
            if self.options.decimal != "auto":
                notation = notation.with_decimal_mark(self.options.decimal)
            elif not notation.decimal_marks and table.dialect.delimiter == ";":
                notation = replace(notation, decimal_marks=".,")
            codecs.append(replace(codec, notation=notation))
        return replace(self.codec, column_codecs=codecs)

    def _match_columns(self, table: Table) -> list[int]:
        data_format, names, expected = self.data_format, table.cells.names, self.data_format.titles
        if table.dialect.has_header and (data_format.has_names or set(expected) <= set(names)):
            matches = dict(zip(expected, map(index_names(names), expected), strict=True))
            if absent := [name for name, index in matches.items() if index is None]:
                raise InputError(
                    f"{self.path} lacks these columns of the model: {format_list(absent, 5)}. If "
                    "it has no header, give --no-header."
                )
            counts = Counter(names)
            if duplicates := [name for name in expected if counts[name] > 1]:
                raise InputError(f"{self.path} has two columns named {duplicates[0]!r}.")
            return [index for index in matches.values() if index is not None]
        if len(names) == len(expected):
            return list(range(len(names)))
        if len(names) == data_format.file_width:
            return data_format.column_indices
        raise InputError(
            f"{self.path} has {len(names)} columns with the delimiter {table.dialect.separator!r}, "
            f"but the model has {len(expected)}, and there are no names to match them by."
        )

    def _find_ids(self, cells: Cells, data_indices: list[int]) -> list[int]:
        id_keys = set(map(normalize_name, self.data_format.id_names))

        def is_id(index: int) -> bool:
            key = normalize_name(cells.names[index])
            is_named = key in id_keys or ID_NAME.fullmatch(key) is not None
            return is_named or infer_role(cells.select_columns([index])) == "id"

        return list(filter(is_id, sorted(set(range(len(cells.names))) - set(data_indices))))

    def _read_arrays(self, kind_name: KindName) -> Iterator[np.ndarray]:
        if get_suffix(self.path) == ".npy":
            yield from open_array(self.path).read_blocks(TABLE_BLOCK_CELLS)
            return
        parts, data_format, frame, *_ = find_source(self.path, kind_name, "none").read_contents()
        for x in (part.x for part in parts.values()):
            if frame is not None:
                yield frame.take(x).to_numpy(object)
            else:
                is_bits = kind_name == "matrix" and x.dtype == np.uint8
                yield data_format.restore_bits(x) if is_bits else x

    def _read_items(self) -> Iterator[tuple[pd.DataFrame, inputs.Table]]:
        """Images or documents."""
        data_format, steps = self.data_format, Preprocessing(**self.data_format.preprocessing or {})
        kind_name: KindName = "documents" if data_format.is_documents else "images"

        def encode_items(items: np.ndarray) -> inputs.Table:
            if data_format.is_documents:
                return data_format.name_bits(encode_documents(items, data_format.titles))
            return steps.apply(as_images(items, self.path))

        if is_table(self.path):
            options = replace(self.options, kind=kind_name)
            first = next(tables := read_blocks(self.path, options))
            kind, roles = find_roles(first.cells, options, self.path)
            indices = get_data_indices(first.cells, kind, roles)
            id_indices = self._find_ids(first.cells, indices)
            for cells in (table.cells for table in chain([first], tables)):
                items = convert_items(cells.select_columns(indices), kind)
                yield _build_id_frame(cells, id_indices), encode_items(items)
        elif kind_name == "images" and any(map(is_image, find_files(self.path))):
            for paths in batched(list_images(self.path), BLOCK_FILES, strict=False):
                yield pd.DataFrame({"file": paths}), steps.apply_to_files(list(paths))
        else:
            for items in self._read_arrays(kind_name):
                yield pd.DataFrame(index=range(len(items))), encode_items(items)


def _build_id_frame(cells: Cells, indices: list[int]) -> pd.DataFrame:
    frame = pd.DataFrame({index: get_texts(cells, index) for index in indices}, range(len(cells)))
    return frame.set_axis([cells.names[index] for index in indices], axis=1)
