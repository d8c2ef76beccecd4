"""What every format gives: a source, which is described at once and read on demand."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
lazy import pandas as pd

from complexcell.data.data_format import DataFormat
from complexcell.data.dataset import NO_LABEL, Dataset, draw, split
from complexcell.data.images import mnist
from complexcell.data.images.levels import as_images
from complexcell.data.kinds import DOCUMENTS, IMAGES, Kind
from complexcell.data.labels import normalize_labels
from complexcell.data.preprocessing import Preprocessing
from complexcell.data.splits import name_splits
from complexcell.data.summary import Summary, format_list

MAX_SIDE = 128
MAX_COPIED_CELLS = 2**28  # of rows that a tally repeats


class Items(NamedTuple):
    """The items of one split."""

    x: np.ndarray
    y: np.ndarray | None = None
    names: np.ndarray | None = None

    def select(self, rows: np.ndarray) -> Self:
        return type(self)(*(array if array is None else array[rows] for array in self))  # type: ignore[arg-type]


class Contents(NamedTuple):
    parts: dict[str, Items]  # by the source's own names for its splits
    data_format: DataFormat
    frame: pd.DataFrame | None = None  # of a matrix that is more than bits. Each `x` indexes it
    weights: np.ndarray | None = None  # of the frame's rows
    facts: Mapping[str, str] = {}  # for the summary


class LoadedDataset(NamedTuple):
    kind: Kind
    data: Dataset
    names: Dataset  # the same splits, with each item's name in place of the item
    data_format: DataFormat
    summary: Summary
    frame: pd.DataFrame | None = None  # as in `Contents`
    weights: np.ndarray | None = None


@dataclass(frozen=True)
class Source:
    """Finding one is quick. Only `read_contents`, `read` and `draw` go through the data."""

    path: Path
    files: list[Path]
    kind: Kind
    labels: str  # a description of where they are, or "" if there are none
    max_items: int  # for training: an upper bound
    read_contents: Callable[[], Contents]
    shape: tuple[int, ...] = ()  # of one item, if all have the same
    is_binary: bool = False
    is_mnist: bool = False
    skipped: list[Path] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @property
    def has_labels(self) -> bool:
        return bool(self.labels)

    def lacks(self, *needs: str) -> str:
        """Why a result that needs "images" or "labels" is impossible, or else ""."""
        if "images" in needs and not self.kind.is_images:
            return f"data.source holds {self.kind.noun}, not images."
        return "data.source has no labels." if "labels" in needs and not self.labels else ""

    def resolve_per_class(self, per_class: int | str) -> int | str:
        if per_class != "auto":
            return per_class
        return mnist.PAPER_PER_CLASS if self.is_mnist and self.labels else "all"

    def resolve_size(self, size: int | str) -> int:
        """Images that are already binary keep their size, unless the user sets another."""
        if isinstance(size, int):
            return size
        side = math.isqrt(self.shape[0]) if len(self.shape) == 1 else max(self.shape, default=0)
        return side if self.is_binary and side <= MAX_SIDE else Preprocessing.size

    def resolve_settings(self, settings: Mapping[str, int | str]) -> dict[str, int | str]:
        """Those of the user's settings that this kind of data uses."""
        resolved = dict(settings) | {"size": self.resolve_size(settings["size"])}
        return {key: resolved[key] for key in self.kind.settings}

    def count_columns(self, size: int | str, vocabulary: int) -> int:
        """For documents, an upper bound."""
        widths = {IMAGES: self.resolve_size(size) ** 2, DOCUMENTS: vocabulary}
        return widths.get(self.kind, math.prod(self.shape))

    def max_training_items(self, per_class: int | str) -> int:
        count = self.resolve_per_class(per_class)
        if isinstance(count, str) or (self.labels and not self.is_mnist):
            return self.max_items
        return min(self.max_items, count * (mnist.N_CLASSES if self.labels else 1))

    def read(self, seed: int = 0) -> Dataset:
        """With the source's own split if it has one, and otherwise with a seeded one."""
        return self._load(seed, lambda rows: rows).data

    def draw(self, per_class: int | str = "auto", seed: int = 0) -> LoadedDataset:
        return self._load(seed, lambda rows: draw(rows, self.resolve_per_class(per_class), seed))

    def build_summary(self, facts: Mapping[str, str]) -> Summary:
        own_facts = {"Source": self.path.name, "Kind": self.kind.name}
        summary = Summary(own_facts | {"Labels": self.labels or "none", **facts}, [*self.warnings])
        if self.skipped:
            names = [path.relative_to(self.path) for path in self.skipped]
            summary.facts["Skipped files"] = f"{len(names):,}: {format_list(names, 5)}"
        return summary

    def _load(self, seed: int, choose_rows: Callable[[Dataset], Dataset]) -> LoadedDataset:
        """Splits and draws are made on row indices, so that the items are copied only once."""
        all_parts, data_format, frame, weights, facts = self.read_contents()
        parts, summary = name_splits(all_parts, self.path), self.build_summary(facts)
        if "test" in parts and (unused := parts.pop("validation", None)):
            summary.facts["Left out"] = f"the validation set, of {len(unused.x):,} items"
        held_out = next((name for name in parts if name != "training"), None)
        used_parts = [_add_names(parts[name]) for name in ("training", held_out) if name]
        if weights is not None and _is_tally(weights, len(data_format.titles)):
            counts, weights = weights.astype(int), None  # a split can then divide the copies
            used_parts = [
                part.select(np.arange(len(part.x)).repeat(counts[part.x])) for part in used_parts
            ]
        y, n_train = self._join_labels(used_parts), len(used_parts[0].x)
        if held_out:
            summary.facts["Split"] = f"the source's own training and {held_out} sets"
            test_rows = np.arange(len(y) - n_train)
            rows = Dataset(np.arange(n_train), y[:n_train], test_rows, y[n_train:])
        else:
            summary.facts["Split"] = f"a random fifth for testing, by seed {seed}"
            rows = split(np.arange(n_train), y, seed)
        rows = choose_rows(rows)

        def take_rows(arrays: list[np.ndarray]) -> Dataset:
            return rows._replace(x_train=arrays[0][rows.x_train], x_test=arrays[-1][rows.x_test])

        arrays = [part.x for part in used_parts]
        if self.kind is IMAGES and arrays[0].dtype != object:  # objects are the paths of files
            arrays = [as_images(array, self.path) for array in arrays]
        names = take_rows([np.asarray(part.names) for part in used_parts])
        return LoadedDataset(
            self.kind, take_rows(arrays), names, data_format, summary, frame, weights
        )

    def _join_labels(self, parts: list[Items]) -> np.ndarray:
        if not self.labels:
            return np.full(sum(len(part.x) for part in parts), NO_LABEL)
        labels = np.concatenate([np.asarray(part.y, object) for part in parts])
        return normalize_labels(labels, self.path)


def _add_names(items: Items) -> Items:
    return items._replace(names=np.arange(len(items.x))) if items.names is None else items


def _is_tally(weights: np.ndarray, width: int) -> bool:
    return not (weights % 1).any() and weights.sum() * max(width, 64) <= MAX_COPIED_CELLS
