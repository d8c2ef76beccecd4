"""From images of any size and colour to rows of 0s and 1s: bicubic subsampling and a threshold."""

import json
import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Literal, Self

import numpy as np

from complexcell.data.dataset import Dataset
from complexcell.data.images.files import find_files, is_image, read_image
from complexcell.data.images.ink import (
    Ink,
    flatten,
    has_bright_border,
    has_paper,
    is_on_black,
    lift_ink,
    resize,
)
from complexcell.data.images.levels import as_bytes, as_images
from complexcell.data.kinds import is_binary, is_square
from complexcell.data.summary import WARNING_FRACTION, Summary, format_list
from complexcell.errors import InputError
from complexcell.files import StrPath, save_text

Threshold = float | Literal["otsu", "random"]

SOLID_FRACTION = 0.95  # of an image's pixels
N_INSPECTED, INSPECTED_SIDE = 200, 256  # to judge a collection
MOST = 0.8  # of those images


@dataclass(frozen=True)
class Preprocessing:
    """The steps that turn an image into a row of `size` x `size` pixels.

    Parameters
    ----------
    size : int
        The longer side is resized to this, and the shorter one is padded.
    threshold : float, "otsu" or "random"
        Levels above it, on the scale of 0 to 255, become 1. "otsu" finds a threshold for each
        image. "random" keeps the levels, as probabilities from 0 to 1.
    ink : "auto", "light" or "dark"
        Which pixels are the ink. "light" leaves the levels as they are.
    """

    size: int = 14
    threshold: Threshold = 50
    ink: Ink = "auto"

    @classmethod
    def load(cls, path: StrPath) -> Self:
        return cls(**json.loads(Path(path).read_bytes()))

    def save(self, path: StrPath) -> None:
        save_text(path, json.dumps(asdict(self)))

    def apply(self, images: StrPath | np.ndarray) -> np.ndarray:
        """A row for each image of an array, of a directory, or in a file.

        An array may also be one image: see `as_stack`.
        """
        if not isinstance(images, np.ndarray):
            return self.apply_to_files(list_images(images))
        stack = as_images(as_stack(images), "The array")
        steps = self._for_bits() if images.max() == 1 and is_binary(images) else self
        return steps._rows(list(stack), Counter())

    def apply_to_files(self, paths: list[str]) -> np.ndarray:
        return self._rows(paths, Counter())

    def apply_to_dataset(self, data: Dataset, summary: Summary | None = None) -> Dataset:
        steps, counts = self.settled(data.x_train), Counter[object]()
        if _are_bits(_sample(data.x_train)):
            steps = steps._for_bits()
        x = steps._rows([*data.x_train, *data.x_test], counts)
        x_train, x_test = np.split(x, [len(data.x_train)])
        if x_train.min() == x_train.max():
            raise InputError(f"Every pixel of every training image becomes {x_train.max():g}.")
        if summary:
            n_inverted, n_solid = counts.pop("inverted", 0), counts.pop("solid", 0)
            sizes = format_list([size for size, _ in counts.most_common()], 3)
            summary.facts |= {
                "Image size": f"{sizes}, brought to {self.size} x {self.size}",
                "Inverted images": f"{n_inverted:,}",
                "Solid images": f"{n_solid:,}",
            }
        return Dataset(x_train, _widen(data.y_train), x_test, _widen(data.y_test))

    def settled(self, images: np.ndarray) -> Self:
        """The steps for this collection. Without plain paper, all of its images go one way."""
        if self.ink != "auto":
            return self
        sample = _sample(images)
        greys, are_bits = list(map(_shrunk, _greys(sample, []))), _are_bits(sample)
        if _holds_for_most(is_on_black if are_bits else has_paper, greys):
            return self
        is_dark = not are_bits and _holds_for_most(has_bright_border, greys)
        return replace(self, ink="dark" if is_dark else "light")

    def _for_bits(self) -> Self:
        return replace(self, ink="light") if self.ink == "auto" else self

    def _rows(self, images: Sequence[np.ndarray | str], counts: Counter[object]) -> np.ndarray:
        is_soft = self.threshold == "random"
        x = np.zeros((len(images), self.size, self.size), np.float32 if is_soft else np.uint8)
        failures: list[str] = []
        ruined, low, high = Counter[str](), 255, 0
        for square, grey in zip(x, _greys(images, failures), strict=False):
            amounts, is_inverted = lift_ink(grey, self.ink)
            levels = resize(amounts, self.size)
            pixels = self._binarise(levels)
            top, left = ((self.size - side) // 2 for side in levels.shape)
            square[top : top + levels.shape[0], left : left + levels.shape[1]] = pixels
            share = np.count_nonzero(pixels) / pixels.size
            is_solid = share > SOLID_FRACTION and not is_soft
            if (share == 0 or is_solid) and not _is_unchanged(amounts, levels):
                ruined["solid" if is_solid else "blank"] += 1
                low, high = min(low, int(levels.min())), max(high, int(levels.max()))
            counts.update({f"{grey.shape[1]} x {grey.shape[0]}": 1, "inverted": int(is_inverted)})
            counts["solid"] += int(is_solid)
        if failures:
            raise InputError(format_list(sorted(failures), between="\n"))
        if ruined.total() > WARNING_FRACTION * len(images):
            raise InputError(
                f"At threshold {self.threshold}, {ruined['blank']:,} of the {len(images):,} images "
                f"become blank, and {ruined['solid']:,} become solid. On the scale of 0 to 255, "
                f"their levels run from {low} to {high}. Change the threshold, or `ink`. For "
                "photographs and scans, the threshold otsu gives each image its own."
            )
        return x.reshape(len(x), -1)

    def _binarise(self, levels: np.ndarray) -> np.ndarray:
        if self.threshold == "random":
            return levels / np.float32(255)
        return levels > (_otsu(levels) if self.threshold == "otsu" else self.threshold)


def as_stack(array: np.ndarray) -> np.ndarray:
    """One image becomes a stack of one.

    Two axes are one image, unless they could be flat images of 10 x 10 or more, and are not
    square. Three axes are one image if the last holds 3 or 4 colours.
    """
    if array.ndim == 2:
        height, width = array.shape
        is_flat = is_square(width) and height != width and (width >= 100 or height > 2 * width)
        return array if is_flat or height == 1 else array[None]
    is_coloured = array.ndim == 3 and array.shape[2] in (1, 3, 4) and array.shape[1] > 4
    if is_coloured and array.shape[2] == 1:
        return as_stack(array[..., 0])
    return array[None] if array.ndim == 1 or is_coloured else array


def list_images(path: StrPath) -> list[str]:
    if not Path(path).exists():
        raise InputError(f"{path} does not exist.")
    if not (paths := list(filter(is_image, find_files(Path(path))))):
        raise InputError(f"There is no PNG, JPEG or other common image at {path}.")
    return list(map(str, paths))


def _sample(images: np.ndarray) -> np.ndarray:
    return images[:: math.ceil(len(images) / N_INSPECTED)]


def _shrunk(grey: np.ndarray) -> np.ndarray:
    step = math.ceil(max(grey.shape) / INSPECTED_SIDE)
    return grey[::step, ::step].copy()


def _holds_for_most(test: Callable[[np.ndarray], bool], greys: list[np.ndarray]) -> bool:
    return sum(map(test, greys)) >= MOST * len(greys)


def _are_bits(images: np.ndarray) -> bool:
    return images.dtype != object and is_binary(images)


def _greys(images: Iterable[np.ndarray | str], failures: list[str]) -> Iterator[np.ndarray]:
    """Each image that can be read. What went wrong with the others is added to `failures`."""
    for image in images:
        try:
            yield flatten(_read(image) if isinstance(image, str) else image)
        except InputError as error:
            failures.append(str(error))


def _read(path: str) -> np.ndarray:
    return as_bytes(read_image(path)[None], path)[0]


def _is_unchanged(amounts: np.ndarray, levels: np.ndarray) -> bool:
    """Whether an image was blank or solid all along, or is a pattern of bits at its own size."""
    is_even = amounts.min() == amounts.max()
    return bool(is_even or (amounts.shape == levels.shape and np.isin(levels, (0, 255)).all()))


def _otsu(levels: np.ndarray) -> float:
    """The threshold that leaves the most variance between the two sides (Otsu, 1979)."""
    values, counts = np.unique(levels, return_counts=True)
    if len(values) == 1:
        return 127
    below, sums = counts.cumsum()[:-1], (counts * (values - levels.mean())).cumsum()[:-1]
    return values[np.argmax(sums**2 / (below * (levels.size - below)))]


def _widen(labels: np.ndarray) -> np.ndarray:
    return labels.astype(np.int64) if labels.dtype.kind in "iu" else labels
