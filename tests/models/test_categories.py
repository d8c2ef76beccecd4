"""Tiny models of bits and categories, with missing cells, against enumeration."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import logsumexp, softmax
from scipy.stats import chisquare
from support import reference
from support.programs import bind_model

from complexcell.backends.cpu import Cpu
from complexcell.inference import partition, posterior
from complexcell.inference.annealing import Annealer
from complexcell.inference.couplings import compute_couplings
from complexcell.models.layer import Layer
from complexcell.models.mixture import Mixture
from complexcell.models.rows import Rows
from complexcell.training.optimizers import Momentum
from complexcell.training.trainer import Phase, Trainer

N_STATES = 3, 2, 5
LAYER = Layer(np.array([3, 1, 5]))
STATES = np.array(list(itertools.product(*map(range, N_STATES))))
UNITS = np.c_[np.eye(3)[STATES[:, 0]], STATES[:, 1], np.eye(5)[STATES[:, 2]]]
INCOMPLETE = np.array([[0, -1, 3], [-1, 1, -1], [2, 0, 4], [-1, -1, -1], [1, 1, -1]])
IS_CONSISTENT = ((INCOMPLETE[:, None] == STATES) | (INCOMPLETE[:, None] < 0)).all(axis=2)
BASE = Mixture.from_logits(LAYER, np.random.default_rng(0).normal(0, 0.5, (3, 9)))


@pytest.fixture
def p(name):
    return reference.random_parameters(name, 9, 3, 4, scale=0.6 if name == "scm" else 0.4)


def bind_categorical(p, device):
    return replace(bind_model(p, device), layer=LAYER)


def test_the_layer_numbers_its_states():
    assert_array_equal(LAYER.encode(STATES), UNITS)
    assert_array_equal(LAYER.decode(UNITS), STATES)
    logits = BASE.logits[0]
    assert LAYER.compute_log_normalizers(logits).sum() == pytest.approx(logsumexp(UNITS @ logits))
    assert_allclose(LAYER.compute_means(logits), softmax(UNITS @ logits) @ UNITS)


def test_the_sampler_is_exact(p):
    start = Rows.from_states(np.zeros((30_000, 3), int), LAYER)
    ends = LAYER.decode(bind_categorical(p, Cpu()).run_chains(start, 40, 0).to_numpy())
    counts = np.bincount(np.ravel_multi_index(ends.T, N_STATES), minlength=30)
    assert chisquare(counts, 30_000 * softmax(reference.log_unnormalised(p, UNITS))).pvalue > 1e-3


def test_every_device_makes_the_same_draws(name, device):
    """So what is exact on the CPU is so everywhere. Columns here straddle the words of bits."""
    layer, rng = Layer(np.array([1, 30, 3, 1, 40, 7, 1])), np.random.default_rng(0)
    p = reference.random_parameters(name, layer.n_units, 5, 35, scale=0.15)
    states = np.where(rng.random((6, 7)) < 0.4, -1, rng.integers(layer.n_states, size=(6, 7)))
    rows = Rows.from_states(states, layer)
    base = Mixture.from_logits(layer, rng.normal(size=(2, 83)))
    rates = dict.fromkeys(("filters", "pooling", "bias"), 0.01)
    phase = Phase("training", 3, 4, 3, 1, Momentum(0), rates)

    def compute_results(device):
        model = replace(bind_model(p, device), layer=layer)
        (trainer := Trainer(model, rows, phase, 0)).advance(3)
        annealer = Annealer(model, base, np.full((2, 5), 0.3))
        chains = annealer.run_forward(
            np.arange(6) % 2, 4, np.random.default_rng(0), rows.compute_evidence()
        )
        scores = model.pseudo_log_likelihood(chains.rows[:1], by_column=True)
        return trainer.get_model().filters, chains.rows.to_numpy(), chains.log_weights, scores

    for actual, expected in zip(compute_results(device), compute_results(Cpu()), strict=True):
        assert_allclose(actual, expected, atol=1e-4)


def test_log_z(p):
    model, expected = bind_categorical(p, Cpu()), logsumexp(reference.log_unnormalised(p, UNITS))
    assert partition.compute_exact(model).value == pytest.approx(expected)
    rng, rows = np.random.default_rng(0), Rows.from_array(UNITS, LAYER)
    result = partition.estimate_log_partition(model, BASE, rows, rng, 2000, 20)
    assert (result.value, result.reverse) == pytest.approx((expected, expected), abs=0.04)
    if "W" in p:
        every_h = Rows.from_array(reference.all_states(3))
        assert model.model_class.sum_over_hidden(p, LAYER, every_h) == pytest.approx(expected)


@pytest.mark.parametrize("is_annealed", [False, True])
def test_missing_cells_are_summed_over(p, is_annealed, monkeypatch):
    log_p, n_copies, tolerance = reference.log_unnormalised(p, UNITS), 1, 1e-5
    if is_annealed:
        monkeypatch.setattr(posterior, "count_completions", lambda rows: np.full(len(rows), 1e9))
        n_copies, tolerance = 200, 0.02
    rows = Rows.from_states(np.tile(INCOMPLETE, (n_copies, 1)), LAYER)
    actual = posterior.Posterior(
        bind_categorical(p, Cpu()), lambda: BASE, np.random.default_rng(0), 400
    )

    def average_copies(values):
        return values.reshape(n_copies, len(INCOMPLETE), -1).mean(axis=0).squeeze()

    def compute_log_observed(states):
        return logsumexp(log_p, b=((states == STATES) | (states < 0)).all(axis=1))

    conditionals = softmax(np.where(IS_CONSISTENT, log_p, -np.inf), axis=1)
    assert_allclose(
        average_copies(actual.log_density(rows)),
        list(map(compute_log_observed, INCOMPLETE)),
        atol=tolerance,
    )
    assert_allclose(
        average_copies(actual.compute_means(rows)), conditionals @ UNITS, atol=tolerance
    )
    pseudo = [
        sum(compute_log_observed(x) - compute_log_observed(np.where(e, -1, x)) for e in np.eye(3))
        for x in INCOMPLETE
    ]
    assert_allclose(average_copies(actual.pseudo_log_likelihood(rows)), pseudo, atol=2 * tolerance)

    draws = actual.draw(Rows.from_states(np.tile(INCOMPLETE[1], (3000, 1)), LAYER)).to_numpy()
    counts = np.bincount(np.ravel_multi_index(LAYER.decode(draws).T, N_STATES), minlength=30)
    assert (
        chisquare(counts[IS_CONSISTENT[1]], 3000 * conditionals[1, IS_CONSISTENT[1]]).pvalue > 1e-3
    )


def test_training_follows_the_gradient_of_the_known_cells_likelihood(p):
    weights, rate, n_updates = np.array([1, 2, 0.5, 1, 3]), 1e-5, 600

    def likelihood(q):
        log_p = reference.log_unnormalised(q, UNITS)
        return np.average(logsumexp(log_p, 1, IS_CONSISTENT), weights=weights) - logsumexp(log_p)

    rows = replace(
        Rows.from_states(np.tile(INCOMPLETE, (40, 1)), LAYER), weights=np.tile(weights, 40)
    )
    rates = dict.fromkeys(("filters", "pooling", "bias"), rate)
    trainer = Trainer(
        bind_categorical(p, Cpu()), rows, Phase("", n_updates, 200, 200, 2, Momentum(0), rates), 0
    )
    trainer.advance(n_updates)
    halfway = {key: (p[key] + end) / 2 for key, end in trainer.get_model().arrays.items()}
    for key, gradient in reference.numerical_gradient(likelihood, halfway).items():
        result = (trainer.get_model().arrays[key] - p[key].astype("f4")) / (rate * n_updates)
        assert_allclose(result, gradient, atol=0.03)


def test_couplings_of_a_pairwise_model_are_its_second_differences():
    p = reference.random_parameters("ccm", 9, 3, 4, scale=0.4) | {"gamma": np.full(3, 60.0)}
    table = reference.log_unnormalised(p, UNITS).reshape(N_STATES)
    result = compute_couplings(bind_categorical(p, Cpu()), Rows.from_array(UNITS, LAYER))
    for third, pair in enumerate([(1, 2), (0, 2), (0, 1)]):
        block = table.mean(axis=third)
        block = block - block.mean(axis=0) - block.mean(axis=1, keepdims=True) + block.mean()
        assert result[pair] == pytest.approx(np.linalg.norm(block), rel=1e-5)
