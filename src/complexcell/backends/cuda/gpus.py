"""How many GPUs there are, and which one a process uses."""

import fcntl
import itertools
import os
import shutil
import subprocess
import tempfile
from functools import cache
from pathlib import Path


@cache
def count_gpus() -> int:
    """Without starting CUDA, which only a job that computes should do."""
    if not (program := shutil.which("nvidia-smi")):
        return 0
    listing = subprocess.run([program, "--list-gpus"], capture_output=True, text=True).stdout
    gpu_count = sum(line.startswith("GPU ") for line in listing.splitlines())
    if (visible := os.environ.get("CUDA_VISIBLE_DEVICES")) is None:
        return gpu_count
    return min(gpu_count, sum(name not in ("", "-1") for name in visible.split(",")))


@cache
def claim_gpu(addresses: tuple[str, ...]) -> int:
    """The index of the first GPU that the fewest of this user's processes hold.

    A claim is a lock on an empty file, which the system releases however the process ends. GPU
    utilisation would not do: jobs that start together would all read the same value.
    """
    if len(addresses) < 2:
        return 0
    for attempt in itertools.count():
        slot, index = divmod(attempt, len(addresses))
        try:
            _acquire_lock(f"complexcell-{os.getuid()}-gpu-{addresses[index]}-{slot}.lock")
        except BlockingIOError:
            continue
        except OSError:  # the temporary directory is read-only, or does not support locks
            index = os.getpid() % len(addresses)
        break
    return index


def _acquire_lock(name: str) -> None:
    flags = os.O_WRONLY | os.O_CREAT | os.O_NOFOLLOW  # NFS locks only what is open for writing
    descriptor = os.open(Path(tempfile.gettempdir(), name), flags, 0o600)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        os.close(descriptor)
        raise
