"""The part of CuPy that the backend uses, in host memory, over a host build of the real kernels.

It keeps CUDA's rules. While a stream is captured, a launch is only recorded, and allocating,
copying and waiting are errors. Memory and graphs belong to the card that made them.
"""

import ctypes
import subprocess
import weakref
from collections import Counter
from functools import cache, partial
from pathlib import Path
from types import SimpleNamespace

import numpy as np


class CudaError(RuntimeError):
    pass


@cache
def build(folder, code, options):
    folder = folder / f"{hash((code, options)):x}"
    folder.mkdir()
    (folder / "module.cu").write_text(code)
    command = ["g++", *options, "-O1", "-fno-strict-aliasing", "-U_FORTIFY_SOURCE", "-shared"]
    command += ["-fPIC", "-I.", Path(__file__).with_name("cuda_on_host.cpp"), "-o", "module.so"]
    subprocess.run(command, cwd=folder, check=True)
    return ctypes.CDLL(str(folder / "module.so"))


class DeviceArray:
    """Like a CuPy array, it cannot be read or written but through `get` and `set`."""

    def __init__(self, cupy, array):
        self._cupy, self._array, self._card = cupy, array, cupy.card
        self.shape, self.itemsize = array.shape, array.itemsize
        self.data = SimpleNamespace(ptr=array.ctypes.data)
        # CuPy would hand the memory out again, so a kernel that still used it would read rubbish.
        weakref.finalize(self, array.view(np.uint8).fill, 0x7F)

    def get(self):
        self._cupy.note("get", self)
        return self._array.copy()

    def set(self, values):
        self._cupy.note("set", self)
        assert (values.shape, values.dtype) == (self.shape, self._array.dtype)
        self._array[:] = values


class Card:
    def __init__(self, cupy, number):
        self._cupy, self.id, self._earlier = cupy, number, []

    def use(self):
        self._cupy.card = self.id
        self._cupy.contexts.add(self.id)  # as cudaSetDevice does

    def __enter__(self):
        self._cupy.calls["enter card"] += 1
        self._earlier.append(self._cupy.card)
        self.use()

    def __exit__(self, *error):
        Card(self._cupy, self._earlier.pop()).use()


class Stream:
    def __init__(self, cupy, *, non_blocking):
        assert non_blocking, "other threads could not use the default stream during a capture"
        self._cupy, self.nodes = cupy, None

    def __enter__(self):
        self._earlier, self._cupy.stream = self._cupy.stream, self
        return self

    def __exit__(self, *error):
        self._cupy.stream = self._earlier

    def begin_capture(self):
        self._cupy.note("capture")
        self._cupy.captured, self.nodes = self, []

    def end_capture(self):
        graph, self._cupy.captured, self.nodes = Graph(self._cupy, self.nodes), None, None
        return graph

    def synchronize(self):
        self._cupy.note("synchronize")


class Graph:
    def __init__(self, cupy, nodes):
        self._cupy, self._card, self._nodes = cupy, cupy.card, tuple(nodes)
        cupy.graph_sizes.append(len(nodes))

    def launch(self):
        self._cupy.note("launch graph", self)
        for node in self._nodes if self._cupy.runs_kernels else ():
            node()


class HostCupy:
    __version__ = "on the host"

    def __init__(self, folder):
        self.folder, self.calls, self.graph_sizes = folder, Counter(), []
        self.launches = Counter()
        self.addresses, self.card, self.contexts = ["0000:17:00.0"], 0, set()
        self.stream = self.captured = None  # None is the default stream
        self.runs_kernels = True  # counting calls at a real size is quick without them
        runtime = SimpleNamespace(
            driverGetVersion=lambda: 12040,
            getDeviceProperties=lambda number: {"name": b"A stand-in"},
            getDeviceCount=lambda: len(self.addresses),
            deviceGetPCIBusId=lambda number: self.addresses[number],
        )
        self.cuda = SimpleNamespace(
            Device=partial(Card, self),
            Stream=partial(Stream, self),
            get_current_stream=lambda: self.stream or Stream(self, non_blocking=True),
            runtime=runtime,
            driver=SimpleNamespace(ctxGetCurrent=lambda: len(self.contexts)),
        )

    def note(self, call, *objects):
        self.calls[call] += 1
        is_recorded = call == "launch" and self.stream is self.captured
        if self.captured and not is_recorded:
            raise CudaError(f"{call} is not permitted during a capture")
        if self.stream and not self.captured and call != "capture":
            raise CudaError(f"{call} would race with the default stream")
        if any(thing._card != self.card for thing in objects):
            raise CudaError(f"{call} is given something from another card")

    def zeros(self, shape, dtype):
        self.note("allocate")
        return DeviceArray(self, np.zeros(shape, dtype))

    def RawModule(self, *, code, options):
        self.note("load module")
        library = build(self.folder, code, options)
        return SimpleNamespace(get_function=lambda name: partial(self._launch, library, name))

    def _launch(self, library, name, grid, block, arguments):
        kernel = getattr(library, f"launch_{name}")
        self.launches[name] += 1
        self.note("launch", *(a for a in arguments if isinstance(a, DeviceArray)))
        assert type(grid) is type(block) is type(arguments) is tuple
        assert all(isinstance(a, DeviceArray | np.generic) for a in arguments)
        # Like CUDA, a graph keeps the arguments' bytes, and not the arrays.
        values = [np.array(a if isinstance(a, np.generic) else a.data.ptr) for a in arguments]

        def node():
            addresses = (ctypes.c_void_p * len(values))(*(value.ctypes.data for value in values))
            sizes = (ctypes.c_int * len(values))(*(value.nbytes for value in values))
            if self.runs_kernels and not kernel(*grid, *block, addresses, sizes, len(values)):
                raise CudaError("a kernel has wrong arguments, bounds or barriers")

        self.captured.nodes.append(node) if self.captured else node()
