"""An array in a file, whose shape and first values are known before the rest is read."""

import io
import math
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from complexcell.data.arrays.matrices import BLOCK_CELLS, compact
from complexcell.errors import InputError
from complexcell.files import check_size

HEAD_CELLS = 2**18


class Header(NamedTuple):
    shape: tuple[int, ...]
    is_reversed: bool  # in Fortran's order
    dtype: np.dtype


@dataclass(frozen=True)
class StoredArray:
    path: Path
    title: str  # for messages
    open: Callable[[], AbstractContextManager[io.BufferedIOBase]]
    read_header: Callable[[io.BufferedIOBase, str], Header]

    @property
    def header(self) -> Header:
        with self.open() as stream:
            return self._start(stream)

    @property
    def n_axes(self) -> int:
        """Of any array, even one that cannot be used."""
        with self.open() as stream:
            return len(self.read_header(stream, self.title).shape)

    def head(self) -> np.ndarray:
        """The first items' values, flat."""
        return next(self.read_blocks(HEAD_CELLS)).ravel()

    def read_blocks(self, n_cells: int) -> Iterator[np.ndarray]:
        """Some items at a time."""
        with self.open() as stream:
            shape, is_reversed, dtype = self._start(stream)
            size = max(n_cells // (width := math.prod(shape[1:])), 1)
            whole = self.read() if is_reversed else None
            for start in range(0, shape[0], size):
                n_rows = min(size, shape[0] - start)
                block = (
                    _values(stream, dtype, n_rows * width)
                    if whole is None
                    else whole[start : start + size]
                )
                yield block.reshape(n_rows, *shape[1:])

    def read(self, narrow: Callable[[np.ndarray], np.ndarray] = compact) -> np.ndarray:
        """Each block is narrowed as it is read, since bits are often saved in 8 bytes each."""
        with self.open() as stream:
            shape, is_reversed, dtype = self._start(stream)
            size = math.prod(shape)
            counts = [min(BLOCK_CELLS, size - start) for start in range(0, size, BLOCK_CELLS)]
            values = np.concatenate([narrow(_values(stream, dtype, n)) for n in counts])
            if stream.read(1):
                raise InputError(f"{self.title} is longer than its header says.")
        return values.reshape(shape, order="F" if is_reversed else "C")

    def _start(self, stream: io.BufferedIOBase) -> Header:
        header = self.read_header(stream, self.title)
        if header.dtype.hasobject:
            raise InputError(f"{self.title} holds pickled objects. Save plain arrays instead.")
        if not header.shape or min(header.shape) < 1:
            raise InputError(f"{self.title} holds no items: its shape is {header.shape}.")
        check_size(math.prod(header.shape) * header.dtype.itemsize, self.title)
        return header


def read_exactly(stream: io.BufferedIOBase, size: int) -> bytes:
    content = stream.read(size)
    if len(content) < size:
        raise EOFError("it ends before its data does")
    return content


def _values(stream: io.BufferedIOBase, dtype: np.dtype, count: int) -> np.ndarray:
    return np.frombuffer(read_exactly(stream, count * dtype.itemsize), dtype)
