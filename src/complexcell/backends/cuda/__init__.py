"""An NVIDIA GPU: CuPy arrays, and kernels that give each row a block of threads."""

from contextlib import AbstractContextManager
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import numpy as np

from complexcell.backends.cuda.gpus import claim_gpu
from complexcell.backends.cuda.runner import Runner
from complexcell.backends.device import Device, Run
from complexcell.backends.matrices import Matrix
from complexcell.backends.planning import Buffer, Plan
from complexcell.errors import InputError

ROW_WORK = 2**15  # multiply-adds in a row of a product, from which tiles are worth their launch


@dataclass
class Cuda(Device):
    NAME = "cupy"
    BLOCK_ELEMENTS = 2**22

    row_work: int = ROW_WORK

    def __post_init__(self) -> None:
        self.cupy: Any = import_module("cupy")
        runtime = self.cupy.cuda.runtime
        addresses = tuple(map(runtime.deviceGetPCIBusId, range(runtime.getDeviceCount())))
        self.gpu_index = claim_gpu(addresses)
        self._gpu = self.cupy.cuda.Device(self.gpu_index)

    def use_gpu(self) -> AbstractContextManager[object]:
        """Work on the claimed GPU, and then return to the one that the caller was using.

        A thread that was using none stays here: going back to GPU 0 would open a context there.
        """
        if not self.cupy.cuda.driver.ctxGetCurrent():
            self._gpu.use()
        return self._gpu

    def zeros(self, matrix: Matrix) -> Buffer:
        try:
            with self.use_gpu():
                return self.cupy.zeros(matrix.stored_shape, matrix.dtype)
        except MemoryError:
            raise InputError(
                "The GPU is out of memory. Lower batch_size, n_hidden, n_filters or the number "
                "of images, or set backend to 'numpy'."
            ) from None

    def write(self, buffer: Buffer, values: np.ndarray) -> None:
        with self.use_gpu():
            buffer.set(values)

    def read(self, buffer: Buffer) -> np.ndarray:
        with self.use_gpu():
            return buffer.get()

    def load(self, plan: Plan) -> Run:
        with self.use_gpu():
            return Runner(self, plan)
