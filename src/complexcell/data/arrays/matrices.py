"""From a matrix in the user's coding to 0s and 1s, or to probabilities."""

from collections.abc import Iterator

import numpy as np

from complexcell.errors import InputError

MAX_COLUMNS = 100_000
BLOCK_CELLS = 2**22  # handled at a time, so that no step needs a wide copy of the whole
TABLE_BLOCK_CELLS, MIN_BLOCK_ROWS, MAX_BLOCK_ROWS = 2**20, 64, 2**14


def split_rows(x: np.ndarray, width: int = 1) -> Iterator[slice]:
    """Runs of rows. `width` is that of any wider array that is computed from them."""
    step = max(1, BLOCK_CELLS // max(width, x[:1].size))
    return (slice(start, start + step) for start in range(0, len(x), step))


def get_block_height(width: int) -> int:
    """The number of a table's rows that are read, and then scored or imputed, at a time."""
    return min(max(TABLE_BLOCK_CELLS // max(width, 1), MIN_BLOCK_ROWS), MAX_BLOCK_ROWS)


def compact(block: np.ndarray) -> np.ndarray:
    """The same numbers in one byte or in four, if that changes none of them."""
    if block.dtype.kind not in "biuf" or block.dtype.itemsize == 1:
        return block
    with np.errstate(invalid="ignore", over="ignore"):
        narrow = (block.astype(dtype) for dtype in (np.int8, np.uint8, np.float32))
        exact = (b for b in narrow if np.array_equal(b.astype(block.dtype), block, equal_nan=True))
        return next(exact, block)


def check_width(n_columns: int, source: object) -> None:
    if n_columns > MAX_COLUMNS:
        raise InputError(f"{source} has {n_columns:,} columns. The limit is {MAX_COLUMNS:,}.")


def convert_bits(parts: list[np.ndarray]) -> tuple[list[np.ndarray], int] | None:
    """Bits as bytes, or probabilities as floats, and what a 0 stands for. None if it is neither."""
    low, high = np.min([x.min() for x in parts]), np.max([x.max() for x in parts])
    off = -1 if low == -1 else 0
    if all(((x[rows] == 1) | (x[rows] == off)).all() for x in parts for rows in split_rows(x)):
        return [(x == 1).view(np.uint8) for x in parts], off
    return (
        ([x.astype(np.float32, copy=False) for x in parts], 0) if low >= 0 and high <= 1 else None
    )
