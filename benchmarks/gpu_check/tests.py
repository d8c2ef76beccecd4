"""The tests that need a GPU."""

import os
import subprocess
import sys
from collections.abc import Iterator

from gpu_check.common import ROOT, Options

MAX_WORKERS = 8  # each holds a CUDA context
PYTEST = [sys.executable, "-m", "pytest", "-q", "--tb=short", "-m", "gpu"]
PYTEST += ["--numprocesses", "auto", "--maxprocesses", str(MAX_WORKERS)]
# The other test modules import Snakemake, which a bare GPU image lacks.
LIBRARY_TESTS = [f"tests/{name}" for name in ("backends", "models", "inference", "training")]


def run_tests(options: Options) -> Iterator[str]:
    """The tests marked `gpu`, in parallel."""
    yield _run_command([*PYTEST, *LIBRARY_TESTS])


def run_sanitizer(options: Options) -> Iterator[str]:
    """The backend's tests under compute-sanitizer, which must be on the PATH."""
    sanitizer = ["compute-sanitizer", "--error-exitcode", "1", "--target-processes", "all"]
    # It slows kernels too much for the test that trains at length.
    yield _run_command([*sanitizer, *PYTEST, "tests/backends", "-k", "not learns"])


def _run_command(command: list[str]) -> str:
    environment = os.environ | {"OMP_NUM_THREADS": "1"}
    subprocess.run(command, cwd=ROOT, env=environment, check=True)
    return "Passed."
