"""Time the library beside scikit-learn and beside another checkout, taking turns in one run.

    python benchmarks/speed.py [--baseline CHECKOUT] [--only GROUP...] [--table FILE]

It needs neither Snakemake nor a network. A GPU is timed by `gpu.py`.
"""

import argparse
import os
import subprocess
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.datasets import load_digits
from sklearn.neural_network import BernoulliRBM
from threadpoolctl import threadpool_limits

ROOT = Path(__file__).parents[1]
BASELINE = "COMPLEXCELL_BASELINE"  # set in the process that times the other checkout
sys.path.insert(0, str(Path(os.environ.get(BASELINE, ROOT)) / "src"))

from complexcell import ComplexCellModel, SimpleCellModel
from complexcell.data.preprocessing import Preprocessing
from complexcell.evaluation.reranking import retrieve_reranked
from complexcell.files import save_table

IMAGES = np.load(ROOT / "workflow/resources/mnist-draw.npz")["x_train"]
MODELS = {"SCM": SimpleCellModel, "CCM": ComplexCellModel}

Job = Callable[[], Any]


class Case(NamedTuple):
    work: str
    unit: str
    n_units: int  # in a job
    ours: Job
    peer: Job | None = None  # scikit-learn, on a share of the units
    peer_share: float = 1
    n_threads: int = 1
    alone: Job | None = None  # ours on one thread


@cache
def digits(side: int) -> np.ndarray:
    return Preprocessing(side).apply(IMAGES).astype(np.float32)


def new_model(name: str, n_hidden: int, n_threads: int = 1, **settings: Any) -> Any:
    """With the paper's recipe, whose update is the one that peers have too."""
    options = {"recipe": "paper", "random_state": 0, "backend": "numpy", "n_threads": n_threads}
    return MODELS[name](n_hidden, **options | settings)


@cache
def trained(name: str, side: int, n_hidden: int) -> Any:
    return new_model(name, n_hidden, n_updates=300).fit(digits(side))


def updates(name: str, x: Any, n_hidden: int, size: int, n: int, n_threads: int = 1) -> Case:
    fit = partial(new_model, name, n_hidden, n_updates=n, batch_size=size)
    if size < 100:  # the paper's rates suit its batches
        fit = partial(fit, learning_rate=1e-4 * size, bias_rate=4e-4 * size)
    n_seen = n * size // (8 if name == "SCM" else 3)
    n_epochs = -(-n_seen // x.shape[0])
    rows = x[: n_seen // n_epochs // size * size]
    rbm = BernoulliRBM(n_hidden, batch_size=size, n_iter=n_epochs, random_state=0)
    work = f"{name} update, {x.shape[1]:,} x {n_hidden}, batch {size}"
    alone = partial(fit().fit, x) if n_threads > 1 else None
    share = n_epochs * rows.shape[0] / size / n
    return Case(
        work,
        "update",
        n,
        partial(fit(n_threads).fit, x),
        partial(rbm.fit, rows),
        share,
        n_threads,
        alone,
    )


def training() -> Iterator[Case]:
    words = sparse.random_array((2000, 20_000), density=0.003, format="csr", rng=0).ceil()
    for name, cost in (("SCM", 1), ("CCM", 3)):
        yield updates(name, digits(14), 49, 100, 15_000 // cost)
        yield updates(name, digits(28), 500, 100, 900 // cost)
        yield updates(name, digits(15)[:4964, :203], 37, 73, 9_000 // cost)
        yield updates(name, digits(14), 49, 10, 24_000 // cost)
        yield updates(name, digits(14), 49, 1, 36_000 // cost)
        yield updates(name, words.astype(np.float32), 100, 100, 120 // cost)


def defaults() -> Iterator[Case]:
    """The peer has the settings of scikit-learn's own example on its digits."""
    grey = (load_digits().data / 16).astype(np.float32)
    peer = partial(BernoulliRBM(100, learning_rate=0.06, n_iter=20, random_state=0).fit, grey)
    for name in MODELS:
        fit = partial(new_model, name, recipe="auto")
        yield Case(f"{name} default fit, 64 x 49", "fit", 1, partial(fit(49).fit, grey), peer)
        for n_hidden in (49, 500):
            one, two = (partial(fit(n_hidden, n).fit, digits(14)[:2000]) for n in (1, 2))
            yield Case(
                f"{name} default fit, 196 x {n_hidden}", "fit", 1, two, n_threads=2, alone=one
            )


def streaming() -> Iterator[Case]:
    def feed(model: Any, size: int) -> None:
        for top in range(0, 5000, size):
            model.partial_fit(digits(14)[top : top + size])

    for size in (100, 5000):
        ours, peer = partial(feed, new_model("SCM", 49), size), partial(feed, BernoulliRBM(49), 100)
        yield Case(f"SCM partial_fit, 196 x 49, {size:,} rows a call", "update", 50, ours, peer)


def threads() -> Iterator[Case]:
    for name, cost in (("SCM", 1), ("CCM", 3)):
        yield updates(name, digits(28), 500, 100, 900 // cost, n_threads=2)
        yield updates(name, digits(28), 100, 100, 3000 // cost, n_threads=2)
        yield updates(name, digits(14), 49, 100, 9000 // cost, n_threads=2)


def inference() -> Iterator[Case]:
    for name in MODELS:
        for side, n_hidden in ((28, 300), (14, 49), (8, 16)):
            x, model = np.tile(digits(side), (4, 1)), trained(name, side, n_hidden)
            rbm = BernoulliRBM(n_hidden, n_iter=1).fit(x[:10])
            work = f"{name} transform, {side**2} x {n_hidden}"
            yield Case(work, "row", len(x), partial(model.transform, x), partial(rbm.transform, x))
        scoring = partial(trained(name, 28, 300).score_samples, digits(28)[:100])
        yield Case(f"{name} score_samples, 784 x 300", "row", 100, scoring)

        x, model = digits(14), trained(name, 14, 49)
        sampling = partial(model.sample, x[:100], 2000)
        yield Case(f"{name} Gibbs step, 196 x 49, 100 chains", "step", 2000, sampling)
        restoring = partial(model.restore, x[:500], 0.1, False, 200)
        yield Case(f"{name} restore, 196 x 49, 200 steps", "row", 500, restoring)
        annealing = partial(model.log_partition, x, n_temperatures=200)
        yield Case(f"{name} log_partition, 196 x 49", "temperature", 200, annealing)
        annealing = partial(model.log_partition, x)
        yield Case(f"{name} log_partition, 196 x 49, default length", "call", 1, annealing)


def retrieval() -> Iterator[Case]:
    rng = np.random.default_rng(0)
    labels = rng.integers(10, size=51_000)
    codes = rng.normal(size=(10, 49))[labels] + 2 * rng.normal(size=(51_000, 49))
    for n in (5_000, 50_000):
        ranking = partial(retrieve_reranked, codes[-1000:], labels[-1000:], codes[:n], labels[:n])
        yield Case(f"Re-ranking {n:,} items for 1,000 queries", "item", n, ranking)


def seconds(job: Job, n_threads: int) -> float:
    with threadpool_limits(n_threads):
        start = time.perf_counter()
        job()
        return time.perf_counter() - start


def measure(case: Case, baseline: Callable[[], float] | None, n_rounds: int) -> dict[str, Any]:
    """The median of the rounds, in microseconds a unit."""
    timers = {"ours": partial(seconds, case.ours, case.n_threads)}
    if case.peer:
        timers["scikit_learn"] = lambda: seconds(case.peer, case.n_threads) / case.peer_share
    if case.alone:
        timers["one_thread"] = partial(seconds, case.alone, 1)
    elif baseline:
        timers["baseline"] = baseline
    rounds = pd.DataFrame(
        {name: timer() for name, timer in timers.items()} for _ in range(n_rounds)
    )
    row = {"work": case.work, "threads": case.n_threads, "unit": case.unit}
    return row | (1e6 * rounds.median() / case.n_units).to_dict()


def main() -> None:
    groups = {g.__name__: g for g in (training, defaults, streaming, threads, inference, retrieval)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=groups, default=list(groups))
    parser.add_argument("--baseline", help="another checkout, to time as well")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--table", type=Path, help="a CSV file to write")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    cases = [case for name in options.only for case in groups[name]()]
    for name in MODELS:  # loads the kernels
        trained(name, 8, 16).restore(digits(8)[:9], n_steps=1)
        trained(name, 8, 16).log_partition(digits(8), method="ais", n_temperatures=1)
    if BASELINE in os.environ:
        for number in sys.stdin:
            print(seconds(cases[int(number)].ours, 1), flush=True)
        return

    def ask(number: int) -> float:
        print(number, file=other.stdin, flush=True)
        return float(other.stdout.readline())

    if options.baseline:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        env = os.environ | {BASELINE: options.baseline}
        other = subprocess.Popen([sys.executable, *sys.argv], env=env, **pipes)
        ask(0)  # so that it has started before anything is timed
    table = pd.DataFrame(
        measure(case, options.baseline and partial(ask, number), options.rounds)
        for number, case in enumerate(cases)
    )
    print(table.round(2).to_string(index=False, na_rep=""))
    if options.table:
        save_table(options.table, table)


if __name__ == "__main__":
    main()
