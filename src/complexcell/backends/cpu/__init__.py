"""The CPU: NumPy arrays, and Numba kernels that any number of threads share out by rows."""

import math
import time
from dataclasses import dataclass
from functools import partial

import numpy as np

from complexcell.backends.cpu import categories, dense, elements, sparse, steps, sweep, units  # noqa: F401
from complexcell.backends.cpu.pacing import Pacer
from complexcell.backends.cpu.runner import Script
from complexcell.backends.cpu.threads import allowed_threads, borrow_threads, in_threads
from complexcell.backends.device import Device, Run
from complexcell.backends.matrices import Matrix
from complexcell.backends.planning import Plan
from complexcell.backends.sizing import useful_threads

CACHE_LINE = 64  # bytes
START_COST = 40  # of starting a thread, in waits for one
SLICE_WORK, SLICE_SECONDS = 2**30, 0.1  # compiled code hears no Ctrl-C, so it returns this often


@dataclass(frozen=True)
class Cpu(Device):
    NAME = "numpy"

    n_threads: int | None = None

    def halved(self) -> Cpu | None:
        half = (self.n_threads or allowed_threads()) // 2
        return Cpu(half) if half else None

    def zeros(self, matrix: Matrix) -> np.ndarray:
        size = math.prod(matrix.stored_shape) * matrix.dtype.itemsize
        space = np.zeros(size + CACHE_LINE, np.uint8)
        start = -space.ctypes.data % CACHE_LINE
        return space[start : start + size].view(matrix.dtype).reshape(matrix.stored_shape)

    def write(self, buffer: np.ndarray, values: np.ndarray) -> None:
        buffer[:] = values

    def read(self, buffer: np.ndarray) -> np.ndarray:
        return buffer

    def load(self, plan: Plan) -> Run:
        setup, loop = Script(plan.setup, plan.key), Script(plan.loop, plan.key)
        pacer = Pacer()

        def run(n_passes: int = 1, start: int = 0) -> None:
            self._play(setup, 1, 0, Pacer())
            self._play(loop, n_passes, start, pacer)

        return run

    def _play(self, script: Script, n_passes: int, start: int, pacer: Pacer) -> None:
        stop, stride = start + n_passes, 1 + SLICE_WORK // max(script.work, 1)
        while start < stop and script.stages:
            n_passes, began = min(stride, stop - start), time.monotonic()
            n_waits = len(script.stages) + START_COST / n_passes
            with borrow_threads(useful_threads(int(script.work / n_waits)), self.n_threads) as most:
                n = pacer.n_threads(most)
                in_threads(partial(script.play, start, n_passes, script.new_team(n)), n)
            seconds = time.monotonic() - began
            if most > 1:
                pacer.record(seconds / n_passes)
            start += n_passes
            stride *= 2 if seconds < SLICE_SECONDS / 2 else 1
