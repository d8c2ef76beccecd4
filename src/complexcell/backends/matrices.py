"""The matrices that programs work on. Each is only a shape: the numbers stay on the device."""

from dataclasses import dataclass

import numpy as np

LANES = 16  # float32 numbers in a cache line
WORD = 64  # bits
CERTAIN = 1e6  # log-odds that no model overrules, by which a unit is clamped


@dataclass(frozen=True, eq=False)
class Matrix:
    """Stored row by row. A vector is a matrix of one row."""

    shape: tuple[int, int]
    dtype: np.dtype

    @property
    def stored_shape(self) -> tuple[int, int]:
        return self.shape


class Reals(Matrix):
    """Zeros pad each row to whole cache lines, and every kernel keeps them zero."""

    @property
    def stored_shape(self) -> tuple[int, int]:
        n_lines = -(-self.shape[1] // LANES)
        n_lines += n_lines % 16 == 0  # with such a stride, rows would fight for a few cache sets
        return self.shape[0], n_lines * LANES


class Bits(Matrix):
    """Column j of a row is bit j % 64 of word j // 64, and spare bits are 0."""

    @property
    def stored_shape(self) -> tuple[int, int]:
        return self.shape[0], -(-self.shape[1] // WORD)


class Indices(Matrix):
    """Row numbers."""
