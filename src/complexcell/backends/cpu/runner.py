"""Playing a plan's stages in compiled code, so that Python has no part in a pass.

A stage is cut by rows into a part for each thread. No sum runs across the cut, so the results are
the same for any number of threads. A thread that has done its own part takes any that is not yet
begun, so one that the system has put aside does not hold up the others.
"""

from collections.abc import Sequence
from functools import cache, partial
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from complexcell.backends.cpu.jit import cached, encode
from complexcell.backends.planning import Stage

GRANULE = 4  # rows, as many as one call of the generator serves
SPINS = 20_000  # looks at a counter before the core is offered to another thread
ENTRY, N_ROWS, STRIDE, OFFSET, KEY, RECORD = range(6)  # the columns of a script's table
INT64 = ir.IntType(64)


class Script:
    def __init__(self, stages: Sequence[Stage], key: int) -> None:
        self.stages = stages  # keeps the buffers alive, since the table holds only addresses
        rows = []
        for op, buffers, stride, offset in (call for stage in stages for call in stage):
            entry, record = encode(op.kernel, buffers, op.is_split, op.numbers)
            rows.append([entry, op.n_rows, stride, offset, key, *record])
        width = max(map(len, rows), default=0)
        self.table = np.array([row + [0] * (width - len(row)) for row in rows], np.int64)
        self.starts = np.cumsum([0, *map(len, stages)])
        self.work = sum(call.operation.work for stage in stages for call in stage)

    @staticmethod
    def new_team(n_threads: int) -> np.ndarray:
        """Counters, each in a cache line of its own: the stages begun of each part, then the
        parts finished in all."""
        return np.zeros((n_threads + 1, 16), np.int64)

    def play(self, start: int, n_passes: int, team: np.ndarray, rank: int) -> None:
        _player()(self.table, self.starts, start, n_passes, team, rank)


@cache
def _player() -> Any:
    matrix, number = types.int64[:, ::1], types.int64
    signature = types.void(matrix, number[::1], number, number, matrix, number)
    return cached(_play, partial(numba.njit, signature, nogil=True, error_model="numpy"))


def _play(
    table: np.ndarray, starts: np.ndarray, start: int, n_passes: int, team: np.ndarray, rank: int
) -> None:
    n_parts, n_stages = len(team) - 1, len(starts) - 1
    for turn in range(n_passes * n_stages):
        time, stage = start + turn // n_stages, turn % n_stages
        for i in range(n_parts):
            part = (rank + i) % n_parts
            if _peek(team, part) == turn and _raise_from(team, part, turn):
                for call in range(starts[stage], starts[stage + 1]):
                    n_rows = table[call, N_ROWS]
                    n_granules = -(-n_rows // GRANULE)
                    first = GRANULE * (n_granules * part // n_parts)
                    stop = min(GRANULE * (n_granules * (part + 1) // n_parts), n_rows)
                    if first < stop:
                        record = table.ctypes.data + 8 * (call * table.shape[1] + RECORD)
                        own_time = table[call, STRIDE] * time + table[call, OFFSET]
                        _call(table[call, ENTRY], record, first, stop, own_time, table[call, KEY])
                _raise(team, n_parts)
        n_spins = 0
        while _peek(team, n_parts) < (turn + 1) * n_parts:
            n_spins += 1
            if n_spins > SPINS:
                _yield()


_intrinsic: Any = intrinsic


@_intrinsic
def _call(_: Any, entry: Any, record: Any, first: Any, stop: Any, time: Any, key: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        kind = ir.FunctionType(ir.VoidType(), [INT64] * 5)
        builder.call(builder.inttoptr(arguments[0], kind.as_pointer()), arguments[1:])

    return types.void(*[types.int64] * 6), generate


def _counter(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    team = context.make_array(signature.args[0])(context, builder, arguments[0])
    place = [arguments[1], INT64(0)]
    return cgutils.get_item_pointer(context, builder, signature.args[0], team, place)


@_intrinsic
def _peek(_: Any, team: Any, row: Any) -> Any:
    def generate(context: Any, builder: Any, *call: Any) -> Any:
        return builder.load_atomic(_counter(context, builder, *call), "acquire", 8)

    return types.int64(team, types.int64), generate


@_intrinsic
def _raise(_: Any, team: Any, row: Any) -> Any:
    def generate(context: Any, builder: Any, *call: Any) -> Any:
        return builder.atomic_rmw("add", _counter(context, builder, *call), INT64(1), "acq_rel")

    return types.int64(team, types.int64), generate


@_intrinsic
def _raise_from(_: Any, team: Any, row: Any, value: Any) -> Any:
    """Whether this thread was the one that raised the counter from that value."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        counter, old = _counter(context, builder, signature, arguments), arguments[2]
        outcome = builder.cmpxchg(counter, old, builder.add(old, INT64(1)), "seq_cst")
        return builder.extract_value(outcome, 1)

    return types.boolean(team, types.int64, types.int64), generate


_yield: Any = types.ExternalFunction("sched_yield", types.int32())
