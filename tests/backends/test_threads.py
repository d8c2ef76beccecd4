"""Threads change no result, and take no more cores than they may."""

import multiprocessing
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from complexcell import SimpleCellModel
from complexcell.backends import cpu
from complexcell.backends.cpu import threads
from complexcell.backends.cpu.pacing import Pacer
from complexcell.training.trainer import Trainer

X = np.random.default_rng(0).random((150, 330)) < 0.3
SETTINGS = {"n_hidden": 70, "n_updates": 12, "batch_size": 37, "random_state": 0}


@pytest.fixture
def teams(monkeypatch):
    """The number of threads of each call. Even the smallest work takes all that it may."""
    sizes, in_threads = [], cpu.in_threads
    monkeypatch.setattr(cpu, "useful_threads", lambda work: 99)
    monkeypatch.setattr(Pacer, "n_threads", lambda self, most: most)
    monkeypatch.setattr(cpu, "in_threads", lambda work, n: (sizes.append(n), in_threads(work, n)))
    return sizes


@pytest.fixture
def four_cores(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    monkeypatch.setattr(threads, "_n_cores", lambda: 4)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(4), raising=False)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("recipe", ["auto", "paper"])
def test_any_number_of_threads_gives_the_same_results(Model, recipe, teams):
    def results(n_threads):
        model = Model(**SETTINGS, recipe=recipe, n_threads=n_threads).fit(0.9 * X)
        found = [*model.arrays_.values(), model.transform(0.9 * X), model.sample(X, 3)]
        found += [model.score_samples(X[:9]), model.restore(X, 0.1, n_steps=2)]
        found += [model.log_partition(X, n_chains=21, n_temperatures=2)]
        assert set(teams) == {n_threads}
        teams.clear()
        return found

    for one, two, five in zip(*map(results, (1, 2, 5)), strict=True):
        assert_array_equal(two, one)
        assert_array_equal(five, one)


def test_a_checkpoint_resumes_with_other_threads(Model, teams, tmp_path, monkeypatch):
    model = Model(**SETTINGS, recipe="paper", n_threads=5)
    advance = Trainer.advance
    update_counts = []

    def stop_once(trainer, n_updates):
        update_counts.append(trainer.update_count)
        if len(update_counts) == 3:
            raise KeyboardInterrupt
        advance(trainer, n_updates)

    monkeypatch.setattr(Trainer, "advance", stop_once)
    with pytest.raises(KeyboardInterrupt):
        model.fit(X, checkpoint_dir=tmp_path, checkpoint_seconds=0)
    resumed = model.set_params(n_threads=2).fit(X, checkpoint_dir=tmp_path).filters_
    assert update_counts[3] == update_counts[2] > 0
    assert_array_equal(resumed, model.set_params(n_threads=1).fit(X).filters_)


def test_small_work_takes_one_thread_and_large_work_more(monkeypatch, four_cores):
    sizes, in_threads = [], cpu.in_threads
    monkeypatch.setattr(cpu, "in_threads", lambda work, n: (sizes.append(n), in_threads(work, n)))
    SimpleCellModel(8, recipe="paper", n_updates=500, batch_size=10).fit(X[:, :30])
    assert max(sizes) == 1
    SimpleCellModel(500, recipe="paper", n_updates=20).fit(X)
    assert max(sizes) == 4


@pytest.mark.parametrize("best", [1, 2, 8])
def test_the_quickest_number_of_threads_is_found_and_followed(best):
    pacer = Pacer()

    def usual_choice(best):
        chosen = []
        for _ in range(200):
            chosen.append(pacer.n_threads(8))
            pacer.record(1 + abs(np.log(chosen[-1] / best)))
        return np.mean(np.equal(chosen[100:], best))

    assert usual_choice(best) > 0.9
    assert usual_choice(4) > 0.9


def test_the_cores_that_a_process_may_use(monkeypatch, four_cores):
    assert threads.allowed_threads() == 4
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    assert threads.allowed_threads() == 3
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 5})
    assert threads.allowed_threads() == 2


def test_python_threads_divide_the_cores(four_cores):
    barrier = threading.Barrier(3)

    def borrow(_):
        with threads.borrow_threads(2, None) as n_threads:
            barrier.wait(10)
            return n_threads

    with ThreadPoolExecutor(3) as pool:
        assert sorted(pool.map(borrow, range(3))) == [1, 2, 2]


def fit(_=None):
    return SimpleCellModel(**SETTINGS, recipe="paper").fit(X).W_, threads.allowed_threads()


@pytest.mark.filterwarnings("ignore:.*fork")
def test_fits_in_python_threads_and_in_forked_workers(teams, four_cores):
    expected, _ = fit()
    with ThreadPoolExecutor(3) as pool:
        in_threads = list(pool.map(fit, range(3), timeout=60))
    context = multiprocessing.get_context("fork")
    results = context.Queue()
    context.Process(target=lambda: results.put(fit()), daemon=True).start()
    in_worker = results.get(timeout=60)
    for weights, _ in (*in_threads, in_worker):
        assert_array_equal(weights, expected)
    assert in_worker[1] == 1


def test_the_kernel_cache_is_keyed_by_all_that_is_compiled_in(root):
    code = """
import importlib, numba
from complexcell.backends import matrices
from complexcell.backends.cpu import jit
print(jit.DIGEST)
for name in ("LANES", "WORD"):
    setattr(matrices, name, 32)
    print(importlib.reload(jit).DIGEST)
"""
    env = os.environ | {"PYTHONPATH": str(root / "src"), "NUMBA_CPU_NAME": "generic"}
    digests = subprocess.check_output([sys.executable, "-c", code], env=env, text=True).split()
    assert len({*digests, cpu.jit.DIGEST}) == 4
