"""Every device makes the reference's draws, one by one."""

from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, logit
from support import reference
from support.programs import add, compute

from complexcell.backends.program import Program
from complexcell.backends.state import State
from complexcell.models.layer import Layer

KEY = 0x6123456789ABCDEF


def test_logistic_is_within_its_stated_error(device):
    a = np.r_[np.linspace(-30, 30, 39_990), -1e30, -200, -88, 88, 200, 1e30, 0, 1e-9, 50, -50]
    a = a.astype(np.float32).reshape(200, 200)
    means = compute(device, Program.logistic, a, np.zeros(200))
    assert np.abs(means - expit(a.astype(float))).max() < 2e-7


@pytest.mark.parametrize(("precision", "error"), [(np.float32, 1e-6), (np.float64, 1e-13)])
@pytest.mark.parametrize("width", [1, 49, 2500])
def test_sum_softplus(device, precision, error, width):
    a = (np.random.default_rng(0).normal(size=(4, width)) * [[0], [1], [3], [200]]).astype("f4")
    sums = compute(device, Program.sum_softplus, a, np.zeros(width), precision=precision)
    assert_allclose(sums[:, 0], np.logaddexp(0, a.astype(float)).sum(1), rtol=error, atol=error)


@pytest.mark.parametrize("shape", [(1, 1), (5, 17), (6, 64), (37, 113), (9, 256)])
@pytest.mark.parametrize("time", [0, 2**32 + 5])
def test_bernoulli(device, shape, time):
    means = np.random.default_rng(0).random(shape, np.float32)
    state = State(device)
    on_device, logits, zero = (
        add(state, *pair) for pair in zip("mlz", (means, logit(means), 0 * means[0]), strict=True)
    )
    first, second = (state.bits(name, shape) for name in "12")

    def draw_twice(p):
        p.assign(first, p.bernoulli(on_device))
        p.assign(second, p.draw_logistic(logits, zero))

    state.compile(draw_twice, KEY)(2, time)
    for n_before, name in enumerate("12", start=2 * time + 2):
        assert_array_equal(state.read(name), reference.uniforms(KEY, n_before, shape) < means)
    draws = compute(device, Program.bernoulli, means, key=KEY, time=time)
    assert_array_equal(draws, reference.uniforms(KEY, time, shape) < means)


def test_thresholds_are_exact_to_the_last_bit(device):
    thresholds = reference.uniforms(KEY, 0, (8, 40)).astype(np.float32)
    for means, expected in ((thresholds, 0), (np.nextafter(thresholds, 1), 1)):
        assert (compute(device, Program.bernoulli, means, key=KEY) == expected).all()


@pytest.mark.parametrize(
    ("n_chains", "n_pixels", "n_filters"),
    [(1, 1, 1), (17, 33, 49), (67, 9, 16), (5, 70, 35), (19, 20, 400)],
)
@pytest.mark.parametrize("reverse", [False, True])
def test_sweep(device, n_chains, n_pixels, n_filters, reverse):
    rng = np.random.default_rng(1)
    p = reference.random_parameters("ccm", n_pixels, 4, n_filters, scale=0.4)
    x, h = rng.random((n_chains, n_pixels)) < 0.5, rng.random((n_chains, 4)) < 0.5
    c = h @ p["V"].T
    inputs = x, x @ p["J"].T, c, c @ p["J"] ** 2, p["J"].T, p["alpha"]

    swept = compute(device, partial(Program.sweep, reverse=reverse), *inputs, key=KEY, time=3)

    order = np.s_[:, ::-1] if reverse else np.s_[:]
    thresholds = reference.uniforms(KEY, 3, x.shape)[order]
    reordered = p | {"J": p["J"][order], "alpha": p["alpha"][None][order][0]}
    expected = reference.resample_pixels(reordered, x[order].astype(float), h, thresholds)
    assert_array_equal(swept, expected[order])


def test_a_reverse_sweep_of_categories_is_a_sweep_of_the_mirrored_columns(device):
    rng, sizes = np.random.default_rng(0), np.array([3, 1, 40, 1, 1, 5])
    x = Layer(sizes).draw(np.zeros((9, sizes.sum())), rng)
    c, scores = rng.normal(size=(9, 7)), rng.normal(size=x.shape)
    weights = rng.normal(size=(sizes.sum(), 7))

    def sweep(order, reverse):
        state = State(device)
        spans = Layer(sizes[order]).upload(state).spans
        kernel = partial(Program.sweep_categories, spans=spans, reverse=reverse)
        inputs = x[:, order], x @ weights, c, scores[:, order], weights[order]
        return compute(device, kernel, *inputs, state=state)[:, order]

    assert_array_equal(sweep(np.s_[:], True), sweep(np.s_[::-1], False))
    assert (sweep(np.s_[:], True) != sweep(np.s_[:], False)).any()


def test_accept(device):
    rng = np.random.default_rng(0)
    current, proposal = rng.random((2, 37, 70)) < 0.5
    log_ratios = np.r_[-1e30, 0, 1e30, rng.normal(-1, 1, 34)][:, None]
    result = compute(device, Program.accept, current, proposal, log_ratios, key=KEY, time=3)
    is_accepted = np.log(reference.uniforms(KEY, 3, (37, 1))) < log_ratios
    assert_array_equal(result, np.where(is_accepted, proposal, current))
