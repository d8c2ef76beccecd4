"""A mistake in a program raises an error, or cannot be written."""

import errno
from functools import cache

import numba
import numpy as np
import pytest
from numba.core import caching
from numpy.testing import assert_array_equal
from support.programs import add, compute

from complexcell.backends.cpu import Cpu, jit
from complexcell.backends.program import Program, Schedule, Statistic
from complexcell.backends.state import State


@pytest.fixture
def state():
    return State(Cpu())


def test_a_program_cannot_read_what_it_has_not_computed(state):
    x = add(state, "x", np.ones((2, 3)))
    with pytest.raises(RuntimeError, match="has not run yet"):
        state.compile(lambda p: (p.assign(x, p.add(x, x)), state.read("x")))
    assert vars(Program().add(x, x)).keys() == {"shape", "dtype"}, "a result holds no numbers"


def test_a_transpose_is_never_stale(device):
    state, values = State(device), np.arange(6.0).reshape(2, 3)
    x = add(state, "x", values)
    before, after = (add(state, name, np.zeros((3, 2))) for name in ("before", "after"))

    def double(p):
        p.assign(before, p.transpose(x))
        p.assign(x, p.add(x, x))
        p.assign(after, p.transpose(x))

    run = state.compile(double)
    run(3)
    assert_array_equal(state.read("before"), 4 * values.T)
    assert_array_equal(state.read("after"), 8 * values.T)
    state.write("x", -values)
    run(1)
    assert_array_equal(state.read("before"), -values.T)


def test_what_every_pass_shares_follows_the_state(device):
    state = State(device)
    x, total = add(state, "x", [[1.0, 2]]), add(state, "total", [[0.0], [0]])
    run = state.compile(lambda p: p.assign(total, p.add(total, p.transpose(x))))
    run(2)
    state.write("x", np.array([10.0, 20]))
    run(1)
    assert_array_equal(state.read("total"), [[12], [24]])


@pytest.mark.parametrize(
    "mistake",
    [
        lambda p, x, a, b: p.product(a, b),
        lambda p, x, a, b: p.product(x, a),
        lambda p, x, a, b: p.multiply(a, x),
        lambda p, x, a, b: p.logistic(a, b),
        lambda p, x, a, b: p.draw_logistic(a, b),
        lambda p, x, a, b: p.sweep(x, b, b, a, p.transpose(b), a),
        lambda p, x, a, b: p.momentum_step(a, a, b, Schedule(1, 0), 0, 0),
        lambda p, x, a, b: p.contrast(Statistic(x, a), Statistic(x, b)),
        lambda p, x, a, b: p.assign(a, x),
        lambda p, x, a, b: p.add(a, State(Cpu(), float).reals("wide", (2, 3))),
    ],
)
def test_mismatched_matrices_never_reach_a_kernel(state, mistake):
    matrices = state.bits("x", (2, 3)), state.reals("a", (2, 3)), state.reals("b", (2, 4))
    with pytest.raises(ValueError, match="do not fit"):
        mistake(Program(), *matrices)


def test_a_program_keeps_to_its_own_state(state):
    a, foreign = state.reals("a", (2, 3)), State(Cpu()).reals("a", (2, 3))
    for mistake in (lambda p: p.assign(a, foreign), lambda p: p.assign(foreign, a)):
        with pytest.raises(ValueError, match="another state"):
            state.compile(mistake)
    with pytest.raises(ValueError, match="only the state"):
        state.compile(lambda p: p.assign(p.add(a, a), a))
    with pytest.raises(ValueError, match="does not fit"):
        state.write("a", np.zeros((2, 4)))


@pytest.mark.parametrize("fault", ["no folder", "full disk"])
def test_kernels_compile_in_memory_if_they_cannot_be_cached(monkeypatch, fault):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    if fault == "no folder":
        monkeypatch.setattr(caching.CacheImpl, "_locator_classes", [])
    else:
        monkeypatch.setattr(caching.IndexDataCacheFile, "save", full)
    monkeypatch.setattr(jit, "DIGEST", fault)
    monkeypatch.setattr(jit, "_compiled", cache(jit._compiled.__wrapped__))
    assert compute(Cpu(), lambda p, x: p.absolute(x), [-2.0]).tolist() == [[2]]


@pytest.mark.parametrize("pattern", ["*.nbi", "*.nbc"])
def test_an_empty_cache_file_is_replaced(monkeypatch, tmp_path, pattern):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(jit, "_compiled", jit._compiled.__wrapped__)
    jit._compiled("absolute", (np.dtype("f4"),) * 2)
    (path,) = tmp_path.rglob(pattern)
    path.write_bytes(b"")
    jit._compiled("absolute", (np.dtype("f4"),) * 2)
    assert path.stat().st_size
