"""Test and time a GPU, and print a Markdown report.

    ./run --with cuda12 python benchmarks/gpu.py [SECTION ...]

Each section runs in a process of its own, because a CUDA error disables the process that meets it.
"""

# ruff: noqa: E402
import argparse
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

ROOT = Path(__file__).parents[1]
sys.path[:0] = [str(ROOT / "src"), str(ROOT), str(ROOT / "benchmarks")]

from gpu_check import fits, tests, updates
from gpu_check.common import Options

from complexcell import SimpleCellModel
from complexcell.backends.cuda import Cuda
from complexcell.errors import InputError

SECTIONS = {
    "tests": tests.run_tests,
    "updates": updates.time_updates,
    "launches": updates.profile_launches,
    "paper": fits.train_paper_models,
    "crossover": fits.measure_crossover,
    "defaults": fits.time_default_model,
    "density": fits.train_density_model,
    "sanitizer": tests.run_sanitizer,
}
GPU_ONLY_SECTIONS = {"tests", "launches", "sanitizer"}


def parse_arguments(argv: list[str]) -> argparse.Namespace:
    listing = "\n".join(f"  {name:<10} {section.__doc__}" for name, section in SECTIONS.items())
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog=f"sections, all by default:\n{listing}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("sections", nargs="*", choices=[*SECTIONS], metavar="SECTION")
    parser.add_argument("--backend", choices=["cupy", "numpy"], default="cupy")
    parser.add_argument("--mnist", type=Path, help="a directory with MNIST's four IDX files")
    parser.add_argument("--quick", action="store_true", help="tiny sizes, to check the script")
    parser.add_argument("--timeout", type=float, help="seconds for each section")
    parser.add_argument("--worker", choices=SECTIONS, help=argparse.SUPPRESS)
    return parser.parse_args(argv)


def describe_gpu() -> str:
    try:  # without a GPU the tests would be skipped, which would look like a pass
        SimpleCellModel(1, recipe="paper", n_updates=1, backend="cupy").fit(np.eye(2))
    except InputError as error:
        sys.exit(f"There is no GPU to check: {error}")
    device = Cuda()
    runtime = device.cupy.cuda.runtime
    name = runtime.getDeviceProperties(device.gpu_index)["name"].decode()
    major, minor = divmod(runtime.driverGetVersion() // 10, 100)
    return f"{name}, CuPy {device.cupy.__version__}, driver for CUDA {major}.{minor}."


def run_section(name: str, argv: list[str], timeout: float | None) -> bool:
    print(f"\n## {name}\n", flush=True)
    start = time.perf_counter()
    command = [sys.executable, __file__, *argv, "--worker", name]
    try:
        has_passed = subprocess.run(command, timeout=timeout).returncode == 0
    except subprocess.TimeoutExpired:
        has_passed = False
    outcome = "ended" if has_passed else "FAILED"
    print(f"\nSection {name} {outcome} after {time.perf_counter() - start:.0f} s.", flush=True)
    return has_passed


def main(argv: list[str]) -> int:
    arguments = parse_arguments(argv)
    if arguments.worker:
        options = Options(arguments.backend, arguments.mnist, arguments.quick)
        for line in SECTIONS[arguments.worker](options):
            print(line, flush=True)
        return 0
    uses_gpu = arguments.backend == "cupy"
    print(describe_gpu() if uses_gpu else "On the CPU.", flush=True)
    available = [name for name in SECTIONS if uses_gpu or name not in GPU_ONLY_SECTIONS]
    results = [
        run_section(name, argv, arguments.timeout) for name in arguments.sections or available
    ]
    return int(not all(results))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
