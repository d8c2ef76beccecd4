"""What a job asks for: threads, a GPU, and a cluster's memory and time, which double on a retry."""

import json
import math
import os
import sys
from argparse import ArgumentParser
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import yaml
from snakemake.cli import get_profile_dir

from complexcell.backends.cuda.gpus import count_gpus
from complexcell.backends.sizing import SEATS_PER_GPU, gpu_seats, useful_threads, wants_gpu
from complexcell.evaluation.retrieval import MAX_DATABASE, MAX_QUERIES
from workflow.support.protocol import SCHEDULE, SETTINGS
from workflow.support.runs import Runs

# Measured with `benchmarks/`, and rounded up.
BASE_MB, BASE_MINUTES = 800, 5
SECONDS_PER_WEIGHT_AND_ROW = {"scm": 5e-11, "ccm": 1.6e-10}  # in an update
SECONDS_PER_PAIR = 3e-8  # of a query and a database item
SLOW_NODE = 4

Resources = dict[str, Callable[..., int]]


@dataclass(frozen=True)
class Chains:
    """A rule's jobs, each of which takes `n_rows(wildcards, n_items)` chains through `n_steps`."""

    runs: Runs
    n_rows: Callable[[Any, int], int]
    n_steps: Callable[[Any], float]
    n_rows_on_gpu: Callable[[Any, int], int] | None = None  # if that differs

    def backend(self, wildcards: Any) -> str:
        """By the library's own rule, so that a job uses a GPU only if it has claimed one."""
        backend, work = self.runs.config["backend"], self._work(wildcards, on_gpu=True)
        return backend if wants_gpu(backend, work, self.n_steps(wildcards)) else "numpy"

    def threads(self, wildcards: Any) -> int:
        """Runs that come in numbers make better use of the cores side by side."""
        is_on_gpu = self._gpus(wildcards) and (count_gpus() or self.backend(wildcards) == "cupy")
        return 1 if is_on_gpu or wildcards.get("run") else useful_threads(self._work(wildcards))

    @property
    def resources(self) -> Resources:
        return _resources(self._cost) | {"gpu": self._gpus, "gpu_seats": self._seats}

    def _gpus(self, wildcards: Any) -> int:
        if _profile_forbids_gpus():
            return 0
        # Whether the GPU works is found out inside the job.
        backend = self.backend(wildcards) if self.n_steps(wildcards) else "numpy"
        return int(backend == "cupy" or (backend == "auto" and bool(find_spec("cupy"))))

    def _seats(self, wildcards: Any) -> int:
        return self._gpus(wildcards) * gpu_seats(self._work(wildcards, on_gpu=True))

    def _work(self, wildcards: Any, on_gpu: bool = False) -> int:
        n_items, n_pixels = self.runs.max_shape
        n_rows = self.n_rows_on_gpu if on_gpu and self.n_rows_on_gpu else self.n_rows
        return n_rows(wildcards, n_items) * self._settings(wildcards).count_weights(n_pixels)

    def _cost(self, wildcards: Any, n_items: int, n_pixels: int) -> tuple[float, float]:
        settings, n_rows = self._settings(wildcards), self.n_rows(wildcards, n_items)
        n_weights, width = settings.count_weights(n_pixels), n_pixels + settings.max_hidden
        n_bytes = 100 * n_weights + 100 * min(n_rows, 4096) * width + 4 * n_items * n_pixels
        per_row = SECONDS_PER_WEIGHT_AND_ROW[wildcards.model] * n_weights
        return n_bytes, per_row * n_rows * self.n_steps(wildcards)

    def _settings(self, wildcards: Any) -> Any:
        return SETTINGS[wildcards.model](**self.runs.settings(wildcards))


def _profile_forbids_gpus() -> bool:
    """Asked of the file, since an option on the command line replaces a profile's whole section."""
    return any(_limits(profile).get("gpu") == 0 for profile in _profiles(*sys.argv[1:]))


@cache
def _profiles(*arguments: str) -> list[str]:
    parser = ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--profile", action="append")
    given = parser.parse_known_args(arguments)[0].profile
    return given or [os.environ.get("SNAKEMAKE_PROFILE", "none")]


@cache
def _limits(profile: str) -> dict[str, Any]:
    found = get_profile_dir(profile)
    limits = found and (yaml.safe_load(found[1].read_bytes()) or {}).get("resources")
    return limits if isinstance(limits, dict) else {}


def share_cards(workflow: Any) -> None:
    """Let as many local jobs run as this machine's cards can seat. With no card, none waits."""
    if count_gpus() and "gpu_seats" not in workflow.global_resources:
        workflow.register_resource("gpu_seats", SEATS_PER_GPU * count_gpus())


def training_chains(runs: Runs, n_steps: Callable[[Any], float] | None = None) -> Chains:
    def batch_size(wildcards: Any, n_items: int, on_gpu: bool = False) -> int:
        settings = SETTINGS[wildcards.model](**runs.settings(wildcards))
        return settings.count_batch_rows(n_items, on_gpu)

    def main_steps(wildcards: Any) -> int:
        # A recipe that chooses its own schedule is given the time of the paper's.
        settings = runs.settings(wildcards)
        n_updates = settings["n_updates"] or SCHEDULE[wildcards.model]["n_updates"]
        return n_updates * (settings["gibbs_steps"] or 1)

    return Chains(runs, batch_size, n_steps or main_steps, partial(batch_size, on_gpu=True))


def scoring_resources(runs: Runs) -> Resources:
    def cost(wildcards: Any, n_items: int, n_pixels: int) -> tuple[float, float]:
        width, n_scored = n_pixels, min(n_items, MAX_DATABASE + MAX_QUERIES)
        if wildcards.get("model"):
            settings = SETTINGS[wildcards.model](**runs.settings(wildcards))
            width = max(width, 4 * settings.max_filters)
        return 32 * n_scored * width, SECONDS_PER_PAIR * n_scored**2 * (1 + width / 200)

    return _resources(cost)


def table_resources(files: Sequence[Path], backend: str = "numpy") -> Resources:
    """For a job that reads the source itself, whose size in bytes is all that is known."""
    n_mb = sum(file.stat().st_size * (8 if file.suffix == ".gz" else 1) for file in files) >> 20
    return {
        "mem_mb": lambda wildcards, attempt: 2 * BASE_MB + 20 * n_mb << attempt - 1,
        "runtime": lambda wildcards, attempt: 4 * BASE_MINUTES + n_mb << attempt - 1,
        "gpu": lambda wildcards: int(backend == "cupy" and not _profile_forbids_gpus()),
    }


def _resources(cost: Callable[[Any, int, int], tuple[float, float]]) -> Resources:
    def estimate(wildcards: Any, dataset: str) -> tuple[float, float]:
        # Until the dataset exists, Snakemake catches the error and asks again later.
        Path(dataset).stat()
        sizes = json.loads(Path(dataset).with_name("summary.json").read_bytes())
        return cost(wildcards, sizes["n_train"] + sizes["n_test"], sizes["n_columns"])

    def mem_mb(wildcards: Any, input: Any, attempt: int) -> int:
        return math.ceil(BASE_MB + estimate(wildcards, input.dataset)[0] / 1e6) << attempt - 1

    def runtime(wildcards: Any, input: Any, attempt: int) -> int:
        seconds = SLOW_NODE * estimate(wildcards, input.dataset)[1]
        return math.ceil(BASE_MINUTES + seconds / 60) << attempt - 1

    return {"mem_mb": mem_mb, "runtime": runtime}
