"""The kinds of data, what each supports, and how a sample of values tells them apart."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from complexcell.errors import InputError

KindName = Literal["auto", "images", "matrix", "documents"]

MAX_CODE = 9  # more values than this may be grey levels. Fewer may be genotypes or answers
MIN_SIDE, MIN_LIKENESS = 6, 0.15  # of pictures that only their values show to be such
_PIXEL_NAME = re.compile(r"(pixel|pix|px)[\W_]*\d.*|\d+x\d+", re.IGNORECASE)


@dataclass(frozen=True)
class Kind:
    name: str
    noun: str  # for messages
    is_images: bool  # rows can be drawn as square pictures, and searched by picture
    baselines: tuple[str, str]  # in retrieval: a reduced code, and a full one
    settings: tuple[str, ...]  # those that turn an item into a row
    keeps: tuple[str, ...]  # beside the rows: the "draw" as it was read, and the "steps" from it


IMAGES = Kind(
    "images", "images", True, ("pca", "pixels"), ("size", "threshold", "ink"), ("draw", "steps")
)
MATRIX = Kind("matrix", "a matrix", False, ("pca", "pixels"), (), ())
DOCUMENTS = Kind("documents", "documents", False, ("lsi", "tfidf"), ("vocabulary",), ("draw",))
KINDS = {kind.name: kind for kind in (IMAGES, MATRIX, DOCUMENTS)}


def is_square(n: int) -> bool:
    return n > 1 and math.isqrt(n) ** 2 == n


def is_binary(values: np.ndarray) -> bool:
    """Whether they are 0 and one other level, such as 1 or 255."""
    return bool(((values == 0) | (values == abs(values.max()))).all())


def look_like_pictures(values: np.ndarray) -> bool:
    """Whether flat rows hold grey levels that are like those beside them and below them."""
    side = math.isqrt(values.shape[1])
    is_grey = len(np.unique(values[:100])) > MAX_CODE
    if not (is_grey and is_square(values.shape[1]) and side >= MIN_SIDE):
        return False
    centred = (values[:1000] - values[:1000].mean(axis=0)).astype(float)
    beside, below, far = (
        np.sum(centred * np.roll(centred, n, 1)) for n in (1, side, side * (side // 2) + side // 2)
    )
    return bool(min(beside, below) - max(far, 0) > MIN_LIKENESS * np.sum(centred**2))


def are_pixel_names(names: Sequence[str] | None) -> bool:
    return names is not None and 2 * sum(bool(_PIXEL_NAME.fullmatch(n)) for n in names) > len(names)


def infer_array_kind(
    values: np.ndarray,
    shape: tuple[int, ...],
    has_labels: bool,
    kind_name: KindName,
    source: object,
) -> Kind:
    """Images or a matrix, from the first values and from the shape of one item."""
    if kind_name == "documents":
        raise InputError(f"data.kind is documents, but {source} has no column named `text`.")
    if kind_name != "auto":
        return KINDS[kind_name]
    levels = np.unique(np.nan_to_num(values))
    if len(shape) > 1:
        is_spins, is_grid = levels[0] < 0 and len(levels) == 2, shape == (shape[0],) * 2
        if len(levels) <= MAX_CODE and not (is_grid or has_labels or len(shape) > 2):
            raise InputError(
                f"Each item of {source} has the shape {shape}. If its first two axes are both "
                "rows, as chains and their steps are, reshape it to rows x columns. Otherwise set "
                "data.kind to matrix, which flattens each item, or to images."
            )
        return MATRIX if is_spins else IMAGES
    rows = values[: len(values) // shape[0] * shape[0]].reshape(-1, shape[0])
    if look_like_pictures(np.nan_to_num(rows)):
        return IMAGES
    if values.dtype == np.uint8 and levels[-1] >= 128:
        raise InputError(
            f"{source} holds bytes that do not look like pictures. If they are packed bits, unpack "
            "them with numpy.unpackbits. Otherwise set data.kind to matrix or images."
        )
    return MATRIX
