"""Named matrices on a device. They are all that a program can change, and all that can be read."""

from collections.abc import Callable

import numpy as np
from numpy.typing import DTypeLike

from complexcell.backends.device import Device, Run
from complexcell.backends.matrices import WORD, Bits, Indices, Matrix, Reals
from complexcell.backends.planning import Buffer, make_plan
from complexcell.backends.program import Program


class State:
    """Every NumPy array that goes in or comes out is on the host, and is a copy."""

    def __init__(self, device: Device, precision: DTypeLike = np.float32) -> None:
        self.device, self.precision = device, np.dtype(precision)
        self.matrices: dict[str, Matrix] = {}
        self._buffers: dict[Matrix, Buffer] = {}
        self._is_compiling = False

    def reals(self, name: str, shape: tuple[int, int], values: np.ndarray | None = None) -> Reals:
        return self._add(name, Reals(shape, self.precision), values)

    def bits(self, name: str, shape: tuple[int, int], values: np.ndarray | None = None) -> Bits:
        return self._add(name, Bits(shape, np.dtype(np.uint64)), values)

    def indices(self, name: str, values: np.ndarray) -> Indices:
        return self._add(name, Indices((len(values), values.shape[1]), np.dtype(np.int64)), values)

    def write(self, name: str, values: np.ndarray) -> None:
        """Fewer rows than the matrix has are followed by zeros. Bits may come packed into words."""
        matrix, values = self._idle(name), np.atleast_2d(values)
        is_packed = isinstance(matrix, Bits) and values.dtype == matrix.dtype
        n_rows, n_columns = matrix.stored_shape if is_packed else matrix.shape
        if len(values) > n_rows or values.shape[1:] != (n_columns,):
            raise ValueError(f"{name} is {matrix}, and the shape {values.shape} does not fit.")
        if isinstance(matrix, Bits) and not is_packed:
            values = pack(values)
        if values.shape != matrix.stored_shape or values.dtype != matrix.dtype:
            values, unpadded = np.zeros(matrix.stored_shape, matrix.dtype), values
            values[: len(unpadded), : unpadded.shape[1]] = unpadded
        self.device.write(self._buffers[matrix], values)

    def read(self, name: str, out: np.ndarray | None = None) -> np.ndarray:
        """With `out`, the first rows go there."""
        matrix = self._idle(name)
        stored, n_columns = self.device.read(self._buffers[matrix]), matrix.shape[1]
        values = unpack(stored, n_columns) if isinstance(matrix, Bits) else stored[:, :n_columns]
        if out is None:
            return values.copy()
        out[:] = values[: len(out)]
        return out

    def read_words(self, name: str) -> np.ndarray:
        """Bits as they are packed."""
        return self.device.read(self._buffers[self._idle(name)]).copy()

    def compile(self, write_program: Callable[[Program], object], key: int = 0) -> Run:
        """Nothing is computed until the result is called. `key` seeds the draws."""
        program, self._is_compiling = Program(), True
        try:
            write_program(program)
        finally:
            self._is_compiling = False
        plan = make_plan(program.operations, self._buffers, self.device.zeros, key)
        return self.device.load(plan)

    def _add[M: Matrix](self, name: str, matrix: M, values: np.ndarray | None) -> M:
        self.matrices[name], self._buffers[matrix] = matrix, self.device.zeros(matrix)
        if values is not None:
            self.write(name, values)
        return matrix

    def _idle(self, name: str) -> Matrix:
        if self._is_compiling:
            raise RuntimeError(f"A program has not run yet, so it cannot read or write {name}.")
        return self.matrices[name]


def pack(x: np.ndarray) -> np.ndarray:
    """Rows of 0s and 1s as words."""
    padded = np.zeros((len(x), -(-x.shape[1] // WORD) * WORD), bool)
    padded[:, : x.shape[1]] = x
    return np.packbits(padded, bitorder="little").view(np.uint64).reshape(len(x), -1)


def unpack(words: np.ndarray, n_columns: int) -> np.ndarray:
    return np.unpackbits(words.view(np.uint8), axis=1, count=n_columns, bitorder="little")
