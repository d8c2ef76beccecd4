"""The one CUDA module, and the table of calls that it plays.

No source is generated for a program, so nothing is compiled when a model or a size changes.
"""

import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from complexcell.backends.matrices import CERTAIN, Matrix
from complexcell.backends.planning import Buffer

FILES = "basics.cu", "kernels.cu", "tiles.cu", "sweep.cu", "categories.cu", "player.cu"
THREADS, WARP = 128, 32  # in a block
TILE_ROWS, TILE_COLUMNS = 32, 64  # of a large product, for a block
FEW_FILTERS = 64  # for which a sweep shares a launch with other calls
MAX_ARGUMENTS = 12

ARGUMENT = np.dtype([("data", "u8"), ("shape", "i8", 2), ("row_bytes", "i8"), ("number", "f8")])
CALL = np.dtype(
    [
        *((name, "i8") for name in ("kernel", "n_blocks", "stride", "offset")),
        ("key", "u8"),
        ("arguments", ARGUMENT, MAX_ARGUMENTS),
    ]
)


class Entry(NamedTuple):
    """A call as the table holds it."""

    kernel: str
    n_blocks: int
    matrices: Sequence[tuple[Matrix, Buffer]]
    numbers: Sequence[float] = ()
    stride: int = 1
    offset: int = 0


@cache
def _text() -> str:
    return "\n".join(Path(__file__).with_name(name).read_text("ascii") for name in FILES)


@cache
def kernels() -> dict[str, int]:
    """How many arguments each takes after its place."""
    signatures = re.findall(r"^KERNEL (\w+)\(([^)]*)\)", _text(), re.MULTILINE)
    return {name: parameters.count(",") for name, parameters in signatures}


@cache
def source() -> str:
    cases = (
        f"case {number}: {name}(at{''.join(f', arguments[{i}]' for i in range(n))}); break;"
        for number, (name, n) in enumerate(kernels().items())
    )
    macros: dict[str, object] = {"THREADS": THREADS, "WARP": WARP, "FEW_FILTERS": FEW_FILTERS}
    macros |= {"TILE_ROWS": TILE_ROWS, "TILE_COLUMNS": TILE_COLUMNS}
    macros |= {"CERTAIN": f"{CERTAIN}f", "MAX_ARGUMENTS": MAX_ARGUMENTS, "CASES": " ".join(cases)}
    return "".join(f"#define {name} {value}\n" for name, value in macros.items()) + _text()


def options(precision: np.dtype) -> tuple[str, ...]:
    return "--std=c++17", "-DNDEBUG", f"-DReal={'double' if precision == np.float64 else 'float'}"


def encode(entries: Sequence[Entry], key: int) -> np.ndarray:
    """A row of words for each call."""
    codes, rows = list(kernels()), []
    for entry in entries:
        arguments = [(b.data.ptr, m.shape, b.shape[1] * b.itemsize, 0.0) for m, b in entry.matrices]
        arguments += [(0, (0, 0), 0, number) for number in entry.numbers]
        arguments += [(0, (0, 0), 0, 0)] * (MAX_ARGUMENTS - len(arguments))
        clock = entry.stride, entry.offset, key
        rows.append((codes.index(entry.kernel), entry.n_blocks, *clock, arguments))
    return np.array(rows, CALL).view(np.uint64).reshape(len(rows), -1)
