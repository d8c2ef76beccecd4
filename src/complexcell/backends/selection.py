"""From the `backend` setting to a device."""

import logging
import math
import os
from collections.abc import Callable
from functools import cache

import numpy as np

from complexcell.backends.device import Device
from complexcell.backends.sizing import wants_gpu
from complexcell.errors import InputError
lazy from complexcell.backends.cpu import Cpu
lazy from complexcell.backends.cuda import Cuda

Trial = Callable[[Device], np.ndarray]

NOT_INSTALLED = "CuPy is not installed"
_logger = logging.getLogger("complexcell")


def select_device(
    backend: str, n_threads: int | None, work: int, trial: Trial, n_steps: float = math.inf
) -> Device:
    """The GPU only if steps of so much `work` are worth it, and it passes the `trial`."""
    if not wants_gpu(backend, work, n_steps):
        return Cpu(n_threads)
    if (reason := _gpu_fault(trial)) is None:
        return Cuda()
    if backend == "cupy":
        raise InputError(f"backend is 'cupy', but {reason}. Set it to 'auto' or 'numpy'.")
    _say_once(reason)
    return Cpu(n_threads)


@cache
def _say_once(reason: str) -> None:
    # Whoever installed CuPy expects a GPU, and should hear that there is none.
    level = logging.INFO if reason == NOT_INSTALLED else logging.WARNING
    _logger.log(level, "Using the CPU, because %s.", reason)


@cache
def _gpu_fault(trial: Trial) -> str | None:
    try:
        # The trial is tiny, so it has to be sent down the path of large work too.
        answers = trial(Cuda()), trial(Cuda(row_work=0))
    except Exception as error:  # CuPy raises many kinds, and some as it is imported
        if isinstance(error, ModuleNotFoundError) and error.name == "cupy":
            return NOT_INSTALLED
        message = " ".join(str(error).replace("=====", "").split())[:300]
        return f"the GPU cannot be used ({type(error).__name__}: {message})"
    if not np.allclose(answers, trial(Cpu()), rtol=0, atol=1e-4):
        return "a trial update on the GPU did not match the CPU's"
    return None


os.register_at_fork(after_in_child=_gpu_fault.cache_clear)  # CUDA does not survive a fork
