"""Items, their split into training and test sets, and the draw from each class."""

import json
from typing import Any, NamedTuple, Self

import numpy as np

from complexcell.errors import InputError
from complexcell.files import StrPath, load_arrays, save_arrays

TEST_FRACTION = 0.2
NO_LABEL = ""  # items without labels form one class, of this name


class Dataset(NamedTuple):
    """An item is an array of pixels or, in an array of objects, a document or an image's path."""

    x_train: np.ndarray
    y_train: np.ndarray
    x_test: np.ndarray
    y_test: np.ndarray

    @classmethod
    def load(cls, path: StrPath) -> Self:
        arrays = load_arrays(path)
        return cls(*(_from_storable(arrays[name]) for name in cls._fields))

    def save(self, path: StrPath, **more: np.ndarray) -> None:
        save_arrays(
            path, **{name: _storable(array) for name, array in self._asdict().items()}, **more
        )

    @property
    def has_labels(self) -> bool:
        return bool(self.y_train[0] != NO_LABEL)

    def select(self, train: np.ndarray | slice, test: np.ndarray | slice) -> Self:
        return type(self)(
            self.x_train[train], self.y_train[train], self.x_test[test], self.y_test[test]
        )

    def validation(self) -> Dataset:
        """The training set alone, split again. Settings are chosen on this."""
        return split(self.x_train, self.y_train, seed=0).with_test_bits(seed=0)

    def with_test_bits(self, seed: int) -> Self:
        """Where the rows hold probabilities, the test set becomes one random draw from them."""
        if self.x_test.dtype.kind != "f":
            return self
        noise = np.random.default_rng(seed).random(self.x_test.shape, np.float32)
        return self._replace(x_test=(noise < self.x_test).view(np.uint8))


def _storable(array: np.ndarray) -> Any:
    # Text goes into one JSON string, because NumPy would pickle it or pad it to the longest item.
    return json.dumps(array.tolist()).encode() if array.dtype == object else array


def _from_storable(array: np.ndarray) -> np.ndarray:
    return np.array(json.loads(array.item()), object) if array.ndim == 0 else array


def split(x: np.ndarray, y: np.ndarray, seed: int) -> Dataset:
    """A random fifth of each class becomes the test set."""
    rng, is_test = np.random.RandomState(seed), np.zeros(len(y), bool)
    for rows in _rows_by_class(y):
        is_test[rng.permutation(rows)[: round(TEST_FRACTION * len(rows))]] = True
    if not is_test.any():
        raise InputError(
            f"The data has {len(y):,} items, which is too few. A training and a test set need "
            "three items or more, of one class."
        )
    return Dataset(x[~is_test], y[~is_test], x[is_test], y[is_test])


def draw(data: Dataset, per_class: int | str, seed: int) -> Dataset:
    """`per_class` random items of each class, or "all", from each split.

    The classes take turns, so a smaller draw with the same seed is the start of a larger one.
    """
    _check_classes(data, per_class)
    if not data.has_labels and isinstance(per_class, str):
        return data
    # RandomState's stream is frozen across NumPy's versions, so the bundled draw stays the same.
    rng = np.random.RandomState(seed)

    def choose(labels: np.ndarray) -> np.ndarray:
        limit = None if isinstance(per_class, str) else per_class
        groups = [rng.permutation(rows)[:limit] for rows in _rows_by_class(labels)]
        turns = np.concatenate([np.arange(len(rows)) for rows in groups])
        return np.concatenate(groups)[turns.argsort(kind="stable")]

    return data.select(choose(data.y_train), choose(data.y_test))


def _rows_by_class(labels: np.ndarray) -> list[np.ndarray]:
    counts = np.unique(labels, return_counts=True)[1]
    return np.split(labels.argsort(kind="stable"), counts.cumsum()[:-1])


def _check_classes(data: Dataset, per_class: int | str) -> None:
    classes, train_counts = np.unique(data.y_train, return_counts=True)
    if len(unseen := np.setdiff1d(data.y_test, classes)):
        raise InputError(f"Class {unseen[0]} is in the test set, but not in the training set.")
    if data.has_labels and len(classes) < 2:
        raise InputError(
            f"Retrieval needs two classes or more, but the only one is {classes[0]}. To do without "
            "labels, set data.labels to none."
        )
    test_counts = np.bincount(classes.searchsorted(data.y_test), minlength=len(classes))
    name, counts = min(("test", test_counts), ("training", train_counts), key=lambda s: s[1].min())
    if not isinstance(per_class, str) and counts.min() < per_class:
        which = f" of class {classes[counts.argmin()]}" if data.has_labels else ""
        raise InputError(
            f"per_class is {per_class}, but the {name} set has only {counts.min()} items{which}. "
            "Lower it, or set it to 'all'."
        )
