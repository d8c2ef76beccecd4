"""How kernels are compiled and cached, and how compiled code calls them.

Every kernel gets the same entry point, a C function of a record of its arguments and of a range of
rows. The entry cuts the matrices down to those rows, so a kernel knows nothing of threads.
"""

from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path
from pickle import UnpicklingError
from typing import Any, NamedTuple

import numba
import numpy as np
from numba import types
from numba.core.caching import FunctionCache
from numba.core.registry import cpu_target
from numba.extending import intrinsic
from numba.np.arrayobj import populate_array

from complexcell.backends.matrices import LANES, WORD
from complexcell.files import digest_files

_TARGET = cpu_target.target_context.codegen().magic_tuple()  # the processor, and its features
HAS_WIDE_REGISTERS = "+avx512f" in _TARGET[2]

# Numba watches only a function's own file. It also keeps one index for all processors, which two
# machines that compile at once can leave pointing at each other's code.
DIGEST = digest_files(Path(__file__).parent.glob("*.py"), _TARGET, LANES, WORD, numba.__version__)

KERNELS: dict[str, Callable[..., None]] = {}

_njit: Any = numba.njit
_INNER = {"error_model": "numpy", "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
helper: Callable[[Callable[..., Any]], Any] = _njit(forceinline=True, **_INNER)
# Numba optimises all that a function calls once more, so an outer layer is better pasted in.
pasted: Callable[[Callable[..., Any]], Any] = _njit(inline="always", **_INNER)


class Place(NamedTuple):
    """A kernel's first argument."""

    first: int  # the number of the first of its rows, a multiple of 4
    time: int
    key: int


def kernel(function: Callable[..., None]) -> None:
    KERNELS[function.__name__] = function


def cached(function: Callable[..., Any], compile_: Any, *facts: object) -> Any:
    """Each version has a cache file to itself, so jobs that start together cannot mix them up."""
    function.__qualname__ = f"{function.__name__}_{digest_files([], DIGEST, *facts)}"
    try:
        try:
            return compile_(cache=True)(function)
        except EOFError, UnpicklingError:  # a crash left the cache's index or code truncated
            FunctionCache(function).flush()
            return compile_(cache=True)(function)
    except OSError, RuntimeError:  # no directory can be written, or the disk is full
        return compile_(cache=False)(function)


def encode(
    name: str, buffers: Sequence[np.ndarray], is_split: Sequence[bool], numbers: Sequence[float]
) -> tuple[int, list[int]]:
    """The address of the kernel's entry, and the record of these arguments."""
    kinds = (*(buffer.dtype for buffer in buffers), *(type(n) is float for n in numbers))
    record = [
        word
        for buffer, split in zip(buffers, is_split, strict=True)
        for word in (buffer.ctypes.data, *buffer.shape, split)
    ]
    record += [np.float64(n).view(np.int64).item() if type(n) is float else n for n in numbers]
    return _compiled(name, kinds).address, record


@cache
def _compiled(name: str, kinds: tuple[np.dtype | bool, ...]) -> Any:
    """`kinds` has the dtype of each matrix, and whether each number is a float."""
    # Numba can paste a function in only where its arguments are written out.
    arguments = ", ".join(f"values[{i}]" for i in range(len(kinds)))
    source = f"""def {name}(record, first, stop, time, key):
        values = decode(record, first, stop)
        kernel(Place(first, time, key), {arguments})"""
    names = {"kernel": pasted(KERNELS[name]), "decode": _decoder(kinds), "Place": Place}
    exec(compile(source, __file__, "exec"), names := names | {"__name__": __name__})
    signature = types.void(types.CPointer(types.int64), *[types.int64] * 4)
    return cached(names[name], partial(numba.cfunc, signature, error_model="numpy"), kinds)


def _decoder(kinds: tuple[np.dtype | bool, ...]) -> Any:
    scalars = {True: types.float64, False: types.int64}
    result = types.Tuple(
        [scalars[k] if isinstance(k, bool) else numba.from_dtype(k)[:, ::1] for k in kinds]
    )

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        record, first, stop = arguments
        number = first.type
        words = (builder.load(builder.gep(record, [number(i)])) for i in range(4 * len(kinds)))

        def decode(kind: Any) -> Any:
            if not isinstance(kind, types.Array):
                return builder.bitcast(next(words), context.get_value_type(kind))
            address, n_rows, n_columns, is_split = (next(words) for _ in range(4))
            size = number(kind.dtype.bitwidth // 8)
            stride = builder.mul(n_columns, size)
            address = builder.add(address, builder.mul(builder.mul(first, is_split), stride))
            is_split = builder.icmp_signed("!=", is_split, number(0))
            n_rows = builder.select(is_split, builder.sub(stop, first), n_rows)
            array = context.make_array(kind)(context, builder)
            data = builder.inttoptr(address, array.data.type)
            populate_array(array, data, [n_rows, n_columns], [stride, size], size, meminfo=None)
            return array._getvalue()

        return context.make_tuple(builder, result, [decode(kind) for kind in result])

    return intrinsic(lambda _, record, first, stop: (result(record, first, stop), generate))
