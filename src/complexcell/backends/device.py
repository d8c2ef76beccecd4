"""What a backend supplies: memory, and a way to run a plan."""

from abc import ABC, abstractmethod
from typing import ClassVar, Protocol

import numpy as np

from complexcell.backends.matrices import Matrix
from complexcell.backends.planning import Buffer, Plan


class Run(Protocol):
    def __call__(self, n_passes: int = 1, start: int = 0) -> None:
        """Do the setup, and then the passes whose times begin at `start`."""


class Device(ABC):
    NAME: ClassVar[str]
    BLOCK_ELEMENTS: ClassVar = 2**17  # of the rows that go through at a time, to suit the cache

    def halved(self) -> Device | None:
        """One that two threads can use side by side, if there is room for that."""
        return None

    @abstractmethod
    def zeros(self, matrix: Matrix) -> Buffer:
        """Memory of the matrix's stored shape."""

    @abstractmethod
    def write(self, buffer: Buffer, values: np.ndarray) -> None: ...

    @abstractmethod
    def read(self, buffer: Buffer) -> np.ndarray:
        """On the host. It may be the buffer's own memory."""

    @abstractmethod
    def load(self, plan: Plan) -> Run: ...
