"""One call of a kernel, whose arguments have been held to the kernel's signature.

Kernels check no bounds. A signature such as `reals[r,n] <- bits[r,k] reals[k,n]` gives the kind
and the axes of each matrix, with those that the kernel writes before the arrow. A device may share
out the axis `r`: row i of a matrix that has it first meets only row i of the others. `r?` also
accepts one row that stands for all.
"""

import re
from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np

from complexcell.backends.matrices import Bits, Indices, Matrix, Reals

KINDS = {"reals": Reals, "bits": Bits, "indices": Indices}
ELEMENT_WORK = 16  # an operation on each element costs about as much as this many multiply-adds


@dataclass(frozen=True, eq=False)
class Operation:
    kernel: str
    matrices: tuple[Matrix, ...]  # those that it writes come first
    numbers: tuple[float | int, ...]  # the kernel's last arguments
    n_written: int
    is_new: bool  # whether it makes the matrix that it writes
    is_split: tuple[bool, ...]  # for each matrix, whether its rows are the axis r
    n_rows: int  # the length of r
    work: int  # roughly, in multiply-adds
    is_timed: bool  # whether the result depends on the number of the pass
    is_random: bool

    @classmethod
    def checked(
        cls,
        kernel: str,
        signature: str,
        matrices: tuple[Matrix | None, ...],
        numbers: tuple[float | int, ...] = (),
        is_timed: bool = False,
        is_random: bool = False,
    ) -> Self:
        """None in place of the first matrix asks for a new one."""
        slots, n_written = _parse(signature)
        sizes = {"1": 1}
        given = [(slot, matrix) for slot, matrix in zip(slots, matrices, strict=True) if matrix]
        precisions = {m.dtype for m in matrices if isinstance(m, Reals)}
        for (kind, *axes), matrix in given:
            if axes[0] == "r?":
                axes[0] = "1" if matrix.shape[0] == 1 else "r"
            fits = type(matrix) is KINDS[kind] and len(precisions) <= 1
            if not fits or matrix.shape != tuple(
                map(sizes.setdefault, axes, matrix.shape, strict=False)
            ):
                found = ", ".join(repr(matrix) for _, matrix in given)
                raise ValueError(f"{kernel} is `{signature}`, and these do not fit: {found}.")

        sizes.setdefault("r", 1)
        kind, *axes = slots[0]
        dtype = np.dtype(np.uint64) if kind == "bits" else next(iter(precisions), np.dtype("f4"))
        first = matrices[0] or KINDS[kind]((sizes[axes[0]], sizes[axes[1]]), dtype)
        complete = first, *filter(None, matrices[1:])
        is_split = tuple(
            rows[0] == "r" and matrix.shape[0] == sizes["r"]
            for (_, rows, _), matrix in zip(slots, complete, strict=True)
        )
        work = sizes["r"] * first.shape[1] * max(sizes.get("k", 0), ELEMENT_WORK)
        flags = is_timed or is_random, is_random
        return cls(
            kernel,
            complete,
            numbers,
            n_written,
            not matrices[0],
            is_split,
            sizes["r"],
            work,
            *flags,
        )


@cache
def _parse(signature: str) -> tuple[list[tuple[str, str, str]], int]:
    return re.findall(r"(\w+)\[(.+?),(.+?)\]", signature), signature.split("<-")[0].count("[")
