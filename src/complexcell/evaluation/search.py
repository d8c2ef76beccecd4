"""Using a trained model to search a collection of images."""

import filecmp
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol, Self

import numpy as np
import pandas as pd
from PIL import Image, ImageOps

from complexcell.data.dataset import Dataset
from complexcell.data.images.files import open_image, read_image
from complexcell.data.images.ink import flatten
from complexcell.data.images.levels import as_bytes
from complexcell.data.preprocessing import Preprocessing
from complexcell.data.source import Source
from complexcell.evaluation.retrieval import nearest
from complexcell.vectors import unit_rows

MAX_SHOWN = 20  # queries, in a figure
PICTURE_SIDE = 96


class Encoder(Protocol):
    def transform(self, X: np.ndarray) -> np.ndarray: ...


class Index(NamedTuple):
    """The rows to search, and a line of a table about each."""

    x: np.ndarray
    table: pd.DataFrame

    @classmethod
    def of(cls, data: Dataset, originals: Dataset | None = None) -> Self:
        """Both splits. `originals` is the draw, which holds the paths of any image files."""
        n_train, n_test = len(data.x_train), len(data.x_test)
        table = pd.DataFrame(
            {
                "training_row": pd.array([*range(n_train), *[None] * n_test], "Int64"),
                "test_row": pd.array([*[None] * n_train, *range(n_test)], "Int64"),
            }
        )
        if data.has_labels:
            table["label"] = np.concatenate([data.y_train, data.y_test])
        if originals is not None and originals.x_train.dtype == object:
            table["file"] = np.concatenate([originals.x_train, originals.x_test])
        return cls(np.concatenate([data.x_train, data.x_test]), table)

    def completed(self, folder: Source, steps: Preprocessing) -> Self:
        """With the folder's images that are in neither split, such as a validation set."""
        parts = folder.read_contents().parts.values()
        files = pd.concat(pd.DataFrame({"label": part.y, "file": part.x}) for part in parts)
        more = files[~files["file"].isin(self.table["file"])].filter(self.table.columns)
        if more.empty:
            return self
        x = np.concatenate([self.x, steps.apply_to_files(list(more["file"]))])
        return type(self)(x, pd.concat([self.table, more], ignore_index=True))

    def search(
        self, model: Encoder, x: np.ndarray, n_neighbours: int, files: Sequence[str] = ()
    ) -> pd.DataFrame:
        """For each row of `x`, the closest codes. `files` are the rows' own, if they have any."""
        queries, codes = unit_rows(model.transform(x)), unit_rows(model.transform(self.x))
        rows = nearest(queries, codes, n_neighbours)[0]
        for found, twins in zip(rows, self._twins(x, files, rows.shape[1]), strict=True):
            found[:] = list(dict.fromkeys([*twins, *found]))[: len(found)]
        images, ranks = np.indices(rows.shape).reshape(2, -1)
        table = self.table.iloc[rows.ravel()].reset_index(drop=True)
        cosines = [codes[found] @ query for query, found in zip(queries, rows, strict=True)]
        first = pd.DataFrame({"image": images, "rank": ranks + 1})
        return first.join(table).assign(cosine=np.concatenate(cosines))

    def _twins(self, x: np.ndarray, files: Sequence[str], limit: int) -> Iterator[list[int]]:
        """Codes may tie. The query's own file goes first, then its copies, then equal pixels."""
        indexed = [Path(file) for file in self.table.get("file", [])] if len(files) else []
        by_path = {file.resolve(): row for row, file in enumerate(indexed)}
        by_pixels = defaultdict[int, list[int]](list)
        for row, pixels in enumerate(self.x):
            by_pixels[hash(pixels.tobytes())].append(row)
        for query, pixels in enumerate(x.astype(self.x.dtype)):
            twins = by_pixels.get(hash(pixels.tobytes()), [])
            if not indexed:
                yield twins[:limit]
            elif (file := Path(files[query]).resolve()) in by_path:
                yield [by_path[file], *twins[:limit]]
            else:
                copies = (row for row in twins if filecmp.cmp(file, indexed[row], shallow=False))
                yield [*copies, *twins[:limit]]


def nearest_examples(
    model: Encoder,
    x: np.ndarray,
    data: Dataset,
    n_neighbours: int = 5,
    names: Sequence[str] | None = None,
) -> pd.DataFrame:
    """For each row of `x`, the items of `data` with the closest codes, nearest first.

    Returns a table with the columns `image` (the row of `x`, or its name in `names`), `rank`,
    `training_row` or `test_row` (the other one is empty), `label` if there are any, and `cosine`.
    """
    table = Index.of(data).search(model, x, n_neighbours)
    return table if names is None else table.assign(image=np.asarray(names)[table["image"]])


def items_in(data: Dataset, neighbours: pd.DataFrame) -> Iterator[np.ndarray]:
    for train, test in zip(neighbours["training_row"], neighbours["test_row"], strict=True):
        yield data.x_test[int(test)] if pd.isna(train) else data.x_train[int(train)]


def original_pictures(
    files: Sequence[str], originals: Dataset, neighbours: pd.DataFrame
) -> np.ndarray:
    """The first queries and then their neighbours, in colour, as (picture, pixel, colour)."""
    shown = neighbours.head(MAX_SHOWN * neighbours["rank"].max())
    found = shown["file"] if "file" in shown else items_in(originals, shown)
    return np.stack([_thumbnail(image) for image in (*files[:MAX_SHOWN], *found)])


def _thumbnail(image: str | np.ndarray) -> np.ndarray:
    picture = open_image(image) if isinstance(image, str) else Image.fromarray(image)
    if picture.mode[0] in "IF" or picture.has_transparency_data:
        levels = as_bytes(read_image(image)[None], image)[0] if isinstance(image, str) else image
        picture = Image.fromarray(flatten(levels))
    is_small = max(picture.size) < PICTURE_SIDE
    method = Image.Resampling.NEAREST if is_small else Image.Resampling.BICUBIC
    square = ImageOps.pad(picture.convert("RGB"), (PICTURE_SIDE, PICTURE_SIDE), method, "white")
    return np.asarray(square).reshape(-1, 3)
