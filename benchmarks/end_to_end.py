"""Time the workflow on two cores from empty results, in turn with any other checkout."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from complexcell.files import save_table

ROOT = Path(__file__).absolute().parents[1]
OPTIONS = ["--cores", "2", "--config", "data={mirrors: []}", "backend=numpy"]
SHORT = ["scm={n_updates: 30000}", "ccm={n_updates: 30000, n_finetune_updates: 1000}"]
FIRST_FIT = "from complexcell import *; ComplexCellModel(n_updates=1, backend='numpy').fit([[0]])"


def timed(work: str, command: list, folder: Path, root: Path) -> dict:
    """Wall time, and the peak memory of the largest process."""
    environment = os.environ | {
        "NUMBA_CACHE_DIR": str(folder / "kernels"),
        "PYTHONPATH": str(root / "src"),
    }
    start = time.perf_counter()
    with (folder / "log").open("w") as log:
        process = subprocess.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit((folder / "log").read_text())
    return {"work": work, "seconds": time.perf_counter() - start, "peak_mb": usage.ru_maxrss / 1e3}


def time_checkout(root: Path) -> Iterator[dict]:
    """Another checkout runs in its own environment."""
    ask = [root / "run", "python", "-c", "import sys; print(sys.executable, end='')"]
    python = sys.executable if root == ROOT else subprocess.check_output(ask, text=True)
    with tempfile.TemporaryDirectory() as first, tempfile.TemporaryDirectory() as second:
        snakemake = [python, "-m", "snakemake", "--snakefile", root / "Snakefile"]

        def build(work: str, target: str, *arguments: str) -> dict:
            return timed(work, [*snakemake, target, *OPTIONS, *arguments], Path(first), root)

        yield build("`paper`, from empty results and uncompiled kernels", "paper")
        yield build("Nothing to do", "paper")
        yield build("Redrawing `figure6`", "figure6", "--force")
        study = "study={seeds: [0, 1], n_temperatures: 200, runner_up: null}"
        yield build("`study`, with two seeds and a tenth of the updates", "study", *SHORT, study)
        for start in ("cold", "warm"):
            command = [python, "-c", FIRST_FIT]
            yield timed(f"Import and first fit, {start}", command, Path(second), root)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--baseline", type=Path, help="another checkout, to time as well")
    parser.add_argument("--table", type=Path, help="a CSV file to write")
    options = parser.parse_args()
    roots = [ROOT, *filter(None, [options.baseline])]
    table = pd.DataFrame(
        ours | ({"baseline": others[0]["seconds"]} if others else {})
        for ours, *others in zip(*(time_checkout(root.absolute()) for root in roots), strict=True)
    )
    print(table.round(1).to_string(index=False))
    if options.table:
        save_table(options.table, table)


if __name__ == "__main__":
    main()
