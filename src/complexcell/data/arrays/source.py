"""Sources of named arrays, in IDX or NumPy's files. A name says an array's role and its split."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np
lazy import pandas as pd
lazy from scipy import sparse

from complexcell.data.arrays.matrices import check_width, compact, convert_bits
from complexcell.data.arrays.stored import StoredArray
from complexcell.data.data_format import DataFormat
from complexcell.data.images import mnist
from complexcell.data.images.levels import item_shape
from complexcell.data.kinds import MATRIX, infer_array_kind, is_binary
from complexcell.data.labels import from_one_hot
from complexcell.data.options import ReaderOptions
from complexcell.data.source import Contents, Items, Source
from complexcell.data.splits import find_split, name_splits, split_words
from complexcell.data.summary import format_list
from complexcell.errors import InputError
from complexcell.files import check_size, reading_numpy
lazy from complexcell.data.tables.reader import Table
lazy from complexcell.data.tables.typed_frame import convert_table

_ITEMS = {"x", "images", "image", "imgs", "img", "data", "features"}
_LABELS = {"y", "labels", "label", "lbls", "target", "targets"}
_TOKEN = re.compile(r"[^\W_]+")

Named = list[tuple[str, StoredArray]]


def open_sparse_matrix(path: Path, options: ReaderOptions) -> Source:
    """As `scipy.sparse.save_npz` writes it."""
    with reading_numpy(path):
        matrix = sparse.load_npz(path)
    check_width(matrix.shape[1], path)
    check_size(math.prod(matrix.shape), path)

    def read_contents() -> Contents:
        items = Items(matrix.astype(compact(matrix.data).dtype).toarray())
        return _convert_matrix({"all": items}, matrix.dtype, path, options)

    return Source(path, [path], MATRIX, "", matrix.shape[0], read_contents, matrix.shape[1:])


def open_arrays(
    path: Path, named: Named, options: ReaderOptions, is_transposed: bool = False
) -> Source:
    """Arrays of one name are copies, such as a gzipped file beside its content."""
    items, labels = _by_role(path, named, options)
    x = name_splits(items, path)
    warnings = []
    if labels and (bare := [split for split in x if x[split][0] not in labels]):
        if "training" in bare:
            raise InputError(f"{path} has labels, but none for {x['training'][0].title}.")
        warnings = [f"{x.pop(split)[0].title} has no labels, and is left out." for split in bare]
    y = {split: labels[x[split][0]] for split in x if labels}
    for split in x:
        _check_shapes(x[split][0], y[split][0] if y else None)

    first = x["training"][0]
    shape, _, dtype = first.header
    values = first.head()
    kind = infer_array_kind(values, item_shape(shape), bool(y), options.kind, first.title)
    if kind is MATRIX:
        _check_row_shapes([copies[0] for copies in x.values()])

    def read_contents() -> Contents:
        parts = {split: _read(x[split], y.get(split)) for split in x}
        if is_transposed:
            parts = {split: part._replace(x=part.x.swapaxes(1, 2)) for split, part in parts.items()}
        if kind is MATRIX:
            return _convert_matrix(parts, dtype, path, options)
        return Contents(parts, DataFormat(item_shape(shape)))

    return Source(
        path,
        list(dict.fromkeys(a.path for copies in (*x.values(), *y.values()) for a in copies)),
        kind,
        f"the array {Path(y['training'][0].title).name}" if y else "",
        shape[0],
        read_contents,
        item_shape(shape),
        is_binary(np.nan_to_num(values.astype(np.float32))),
        kind is not MATRIX and "test" in x and _is_mnist(x["test"][0]),
        warnings=warnings,
    )


def _by_role(
    path: Path, named: Named, options: ReaderOptions
) -> tuple[dict[str, list[StoredArray]], dict[StoredArray, list[StoredArray]]]:
    """The copies of each array of items by its name, and those of its labels."""
    copies = defaultdict[str, list[StoredArray]](list)
    for name, array in named:
        copies[name].append(array)
    labels = _label_names(path, list(copies), options)
    others = [name for name in copies if name not in labels and not _has_word(name, _LABELS)]
    if len(others) > 1:
        by_name = [name for name in others if _has_word(name, _ITEMS)]
        others = by_name or [name for name in others if copies[name][0].n_axes > 1] or others
    items = [name for name in others if find_split(name)] or others
    if not items or len({find_split(name) for name in items}) < len(items):
        raise InputError(
            f"{path} holds {format_list(list(copies)) or 'nothing'}. It needs x, or x_train and "
            "x_test, with any labels as y, or as y_train and y_test."
        )
    label_of = {find_split(name): name for name in labels}
    if len(label_of) < len(labels):
        raise InputError(f"{path} has the labels {format_list(labels)}. Name one in data.labels.")
    if len(items) == len(labels) == 1:
        label_of = {find_split(items[0]): labels[0]}
    if lone := [name for split, name in label_of.items() if split not in map(find_split, items)]:
        raise InputError(f"{path} has the labels {lone[0]}, but lacks the items that go with them.")
    pairs = [(name, label_of[split]) for name in items if (split := find_split(name)) in label_of]
    return {name: copies[name] for name in items}, {copies[x][0]: copies[y] for x, y in pairs}


def _label_names(path: Path, names: list[str], options: ReaderOptions) -> list[str]:
    if options.labels in ("auto", "none"):
        return [name for name in names if options.labels == "auto" and _has_word(name, _LABELS)]
    expected = set(_TOKEN.findall(options.labels.lower()))
    if matches := [
        name for name in names if expected and expected <= set(_TOKEN.findall(name.lower()))
    ]:
        return matches
    raise InputError(
        f"data.labels is {options.labels}, but {path} has only the arrays {format_list(names)}. "
        "Labels need an array of their own."
    )


def _has_word(name: str, words: Iterable[str]) -> bool:
    return not set(split_words(name)).isdisjoint(words)


def _check_shapes(x: StoredArray, y: StoredArray | None) -> None:
    shape, _, dtype = x.header
    if len(shape) < 2:
        raise InputError(f"{x.title} should hold images or rows, but has the shape {shape}.")
    if dtype.kind not in "biuf":
        raise InputError(f"{x.title} should hold numbers, but holds {dtype}.")
    if y and (y.header.shape[0] != shape[0] or len(y.header.shape) > 2):
        raise InputError(
            f"{x.title} has {shape[0]} items, but {y.title} has labels of the shape "
            f"{y.header.shape}."
        )


def _check_row_shapes(arrays: list[StoredArray]) -> None:
    shape = arrays[0].header.shape[1:]
    check_width(math.prod(shape), arrays[0].title)
    for other in arrays:
        if other.header.shape[1:] != shape:
            raise InputError(
                f"{arrays[0].title} has rows of the shape {shape}, but {other.title} has "
                f"{other.header.shape[1:]}."
            )


def _convert_matrix(
    parts: dict[str, Items], dtype: np.dtype, path: Path, options: ReaderOptions
) -> Contents:
    """Bits or probabilities if the arrays hold nothing else, and otherwise a typed frame."""
    shape = next(iter(parts.values())).x.shape[1:]
    data_format = DataFormat(shape, list(map(str, range(math.prod(shape)))), array_dtype=dtype.name)
    arrays = [part.x.reshape(len(part.x), -1) for part in parts.values()]
    if not options.weights and (converted := convert_bits(arrays)):
        arrays, off = converted
        spellings = ("False", "True") if dtype.kind == "b" else (str(off), "1")
        contents = Contents({}, replace(data_format, bit_spellings=spellings))
    else:
        table = Table.from_frame(pd.DataFrame(np.concatenate(arrays)), path)
        contents = convert_table(table, ["auto"] * arrays[0].shape[1], data_format, options)
        arrays = np.split(contents.parts["all"].x, np.cumsum(list(map(len, arrays)))[:-1])
    pairs = zip(parts.items(), arrays, strict=True)
    return contents._replace(parts={split: part._replace(x=x) for (split, part), x in pairs})


def _is_mnist(test: StoredArray) -> bool:
    shape = test.header.shape
    is_alike = (shape[0], math.prod(shape)) == (mnist.TEST_SHAPE[0], math.prod(mnist.TEST_SHAPE))
    return is_alike and mnist.is_part(test.read().reshape(mnist.TEST_SHAPE), "x_test")


def _read(x: list[StoredArray], y: list[StoredArray] | None) -> Items:
    labels = None
    if y:
        labels = _agreed(y, [copy.read(np.asarray) for copy in y])
        if labels.ndim == 2:
            labels = labels[:, 0] if labels.shape[1] == 1 else from_one_hot(labels, y[0].title)
    return Items(_agreed(x, [copy.read() for copy in x]), labels)


def _agreed(copies: list[StoredArray], arrays: list[np.ndarray]) -> np.ndarray:
    for copy, array in zip(copies[1:], arrays[1:], strict=True):
        if not np.array_equal(arrays[0], array):
            raise InputError(
                f"{copies[0].title} and {copy.title} differ. Remove the one that is out of date."
            )
    return arrays[0]
