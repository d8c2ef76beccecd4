"""`benchmarks/gpu.py`, as far as it can run without a GPU."""

import re
import runpy
import subprocess
import sys

import pytest


@pytest.fixture
def run_benchmark(root, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    return runpy.run_path(str(root / "benchmarks/gpu.py"))["main"]


def test_it_fails_without_a_gpu(run_benchmark, monkeypatch, forget_probe):
    monkeypatch.setitem(sys.modules, "cupy", None)
    with pytest.raises(SystemExit, match="CuPy is not installed"):
        run_benchmark([])


def test_each_launch_of_an_update_is_timed(run_benchmark, host_cupy, capsys):
    assert run_benchmark(["--quick", "--worker", "launches"]) == 0
    rows = re.findall(
        r"\| SCM \| 196 x 49, batch 100 \| (.+) \| [\d,.]+ \|", capsys.readouterr().out
    )
    assert "take" in rows[0] and "momentum_step" in rows[-1]


@pytest.mark.slow
def test_a_failed_section_does_not_stop_the_next(root, tmp_path):
    options = ["--backend", "numpy", "--quick", "--mnist", tmp_path]
    command = [sys.executable, root / "benchmarks/gpu.py", "density", "paper", "updates", *options]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 1
    assert re.findall(r"Section (\w+ \w+)", result.stdout) == [
        "density FAILED",
        "paper ended",
        "updates ended",
    ]
    assert re.search(r"\| CCM \| 2 \| [\d.]+ \| 0\.\d+ \|", result.stdout)
