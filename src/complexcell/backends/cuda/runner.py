"""From a plan to launches.

A stage is one launch, but that a large product or a wide sweep has its own. Many passes are
replayed as one graph.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from complexcell.backends.cuda import module
from complexcell.backends.cuda.module import Entry
from complexcell.backends.matrices import Matrix
from complexcell.backends.planning import Buffer, Call, Plan, Stage

GRAPH_PASSES = 256, 128, 64, 32, 16, 8, 4  # in a graph. Fewer are launched one by one
GRAPH_NODES = 1024  # at most, since each takes some microseconds to record
PRODUCTS = {"matmul", "sum_selected", "contrast_reals", "contrast_bits"}
# The matrix and the axis that the blocks share out, where that is not the operation's rows.
SHARED_OUT = {"contrast_mean_reals": (0, 1), "contrast_mean_bits": (0, 1), "put": (2, 0)}


class Launch(NamedTuple):
    label: str
    enqueue: Callable[[int], object]  # takes the number of passes since the iteration was set


class Runner:
    """It allocates only while it is made, so a capture has nothing to record but launches."""

    def __init__(self, device: Any, plan: Plan) -> None:
        self._device, self._plan = device, plan  # the tables hold only the buffers' addresses
        calls = [call for stage in plan.setup + plan.loop for call in stage]
        dtypes = {matrix.dtype for call in calls for matrix in call.operation.matrices}
        self._precision = np.dtype("f8" if np.dtype("f8") in dtypes else "f4")
        options = module.options(self._precision)
        self._function = device.cupy.RawModule(code=module.source(), options=options).get_function
        self._set_time = self._function("set_time")
        self._start = device.zeros(Matrix((1, 1), np.dtype(np.int64)))
        self._spills: dict[tuple, tuple[Matrix, Buffer]] = {}
        self._setup, self.launches = self._steps(plan.setup), self._steps(plan.loop)
        self._lengths = [n for n in GRAPH_PASSES if 0 < n * len(self.launches) <= GRAPH_NODES]
        self._graphs: dict[int, Any] = {}

    def __call__(self, n_passes: int = 1, start: int = 0) -> None:
        stop = start + n_passes
        with self._device.use_gpu():
            _enqueue_passes(self._setup, 1)
            while start < stop:
                self._set_time((1,), (1,), (self._start, np.int64(start)))
                if length := next((n for n in self._lengths if n <= stop - start), 0):
                    if length not in self._graphs:
                        self._graphs[length] = self.capture_graph(self.launches, length)
                    self._graphs[length].launch()
                else:
                    _enqueue_passes(self.launches, length := stop - start)
                start += length
                if stop - start >= GRAPH_PASSES[0]:  # one long wait at the end would block Ctrl-C
                    self.synchronize()

    def synchronize(self) -> None:
        self._device.cupy.cuda.get_current_stream().synchronize()

    def capture_graph(self, launches: Sequence[Launch], n_passes: int) -> Any:
        # This stream only records. All work runs in order on the caller's.
        with self._device.cupy.cuda.Stream(non_blocking=True) as stream:
            stream.begin_capture()
            try:
                _enqueue_passes(launches, n_passes)
            finally:
                graph = stream.end_capture()
        return graph

    def _steps(self, stages: Sequence[Stage]) -> list[Launch]:
        steps = []
        for stage in stages:
            entries = list[Entry]()  # that will share a launch
            for call in stage:
                if alone := self._alone(call):
                    steps += self._player(entries) + alone
                    entries = []
                else:
                    entries.append(self._entry(call))
            steps += self._player(entries)
        return steps

    def _alone(self, call: Call) -> list[Launch]:
        """The launch of a call that needs its own."""
        kernel, matrices = call.operation.kernel, call.operation.matrices
        if kernel == "sweep" and matrices[2].shape[1] > module.FEW_FILTERS:
            return self._player([self._entry(call)], "play_wide_sweep", module.WARP)
        if kernel not in PRODUCTS:
            return []
        (n_rows, width), depth = matrices[0].shape, matrices[2].shape[0]
        if depth * max(width, module.THREADS) < self._device.row_work:
            return []
        n_tiles = -(-n_rows // module.TILE_ROWS) * -(-width // module.TILE_COLUMNS)
        return self._player([self._entry(call)._replace(n_blocks=n_tiles)], f"tiled_{kernel}")

    def _entry(self, call: Call) -> Entry:
        op, n_blocks = call.operation, call.operation.n_rows
        matrices = list(zip(op.matrices, call.buffers, strict=True))
        if op.kernel in ("sweep", "sweep_categories"):
            matrices.append(self._spill(op.matrices[2].shape))
        if op.kernel in SHARED_OUT:
            number, axis = SHARED_OUT[op.kernel]
            n_blocks = op.matrices[number].shape[axis]
        return Entry(op.kernel, n_blocks, matrices, op.numbers, call.stride, call.offset)

    def _player(
        self, entries: list[Entry], function: str = "play", n_threads: int = module.THREADS
    ) -> list[Launch]:
        if not entries:
            return []
        words = module.encode(entries, self._plan.key)
        table = self._device.zeros(Matrix((len(words), words.shape[1]), words.dtype))
        self._device.write(table, words)
        grid = (max(entry.n_blocks for entry in entries),)
        play = partial(self._function(function), grid, (n_threads,))
        arguments = table, np.int64(len(entries)), self._start
        label = f"{function}: {', '.join(entry.kernel for entry in entries)}"
        return [Launch(label, lambda pass_index: play((*arguments, np.int64(pass_index))))]

    def _spill(self, shape: tuple[int, int]) -> tuple[Matrix, Buffer]:
        """Space that a sweep needs only while it runs."""
        if shape not in self._spills:
            matrix = Matrix(shape, self._precision)
            self._spills[shape] = matrix, self._device.zeros(matrix)
        return self._spills[shape]


def _enqueue_passes(launches: Sequence[Launch], n_passes: int) -> None:
    for pass_index in range(n_passes):
        for launch in launches:
            launch.enqueue(pass_index)
