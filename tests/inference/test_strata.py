"""Tiny models of three strata, against enumeration."""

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
from complexcell.inference import enumeration, partition, posterior
from complexcell.inference.annealing import Annealer
from complexcell.inference.sampling import draw_samples
from complexcell.models.base import Harmonium
from complexcell.models.bound import compute_checksum
from complexcell.models.layer import Layer
from complexcell.models.mixture import Mixture
from complexcell.models.rows import Rows
from complexcell.models.strata import Strata

LABELS, FREQUENCIES = np.array([0, 1, 0, 1, 2]), np.array([0.6, 0.37, 0.03])


class Case:
    """A stratified model, and its distribution by plain NumPy."""

    def __init__(self, name, sizes, scale=0.5):
        self.layer = layer = Layer(np.array(sizes))
        self.states = np.array(list(itertools.product(*map(range, layer.n_states))))
        self.units = layer.encode(self.states).astype(float)
        self.rows = Rows.from_array(self.units, layer)
        logits = np.random.default_rng(1).integers(-96, 96, (4, layer.n_units)) / 64
        self.mixture = Mixture.from_logits(layer, logits)
        scores = self.units @ logits.T
        biases = np.log(1 / 4) - logsumexp(scores, axis=0)
        scores += np.round(64 * biases) / 64
        min_score = np.sort(scores.max(axis=1))[4] + 1 / 64
        self.strata = LABELS[np.c_[scores, np.full(len(scores), min_score)].argmax(axis=1)]

        arrays = reference.random_parameters(name, layer.n_units, 3, 4, scale=scale)
        log_weights = reference.log_unnormalised(arrays, self.units)
        offsets = np.log(FREQUENCIES / np.bincount(self.strata, np.exp(log_weights)))
        self.log_p = log_weights + offsets[self.strata]
        strata = replace(
            Strata.from_mixture(self.mixture, min_score),
            labels=LABELS,
            frequencies=FREQUENCIES,
            offsets=offsets,
            checksum=compute_checksum(arrays),
            is_confining=False,
        )
        self.model = replace(bind_model(arrays, Cpu()), layer=layer, strata=strata)

    def compute_p_value(self, rows, log_p):
        indices = np.ravel_multi_index(self.layer.decode(rows.to_numpy()).T, self.layer.n_states)
        counts, is_possible = np.bincount(indices, minlength=len(log_p)), np.isfinite(log_p)
        assert not counts[~is_possible].any()
        return chisquare(counts[is_possible], len(rows) * softmax(log_p[is_possible])).pvalue

    def repeat_first_state(self, count):
        return self.rows[np.zeros(count, int)]


@pytest.fixture(params=[(1, 1, 1, 1, 1), (3, 1, 4)], ids=["bits", "categories"])
def case(request, name):
    return Case(name, request.param)


def test_the_density_and_the_pseudo_likelihood(case):
    assert_array_equal(case.model.strata.classify(case.rows), case.strata)
    assert_allclose(case.model.log_density(case.rows), case.log_p)
    table = case.log_p.reshape(case.layer.n_states)
    expected = sum(table - logsumexp(table, axis, keepdims=True) for axis in range(table.ndim))
    assert_allclose(case.model.pseudo_log_likelihood(case.rows), expected.ravel())


def test_free_and_confined_chains_are_exact(case):
    initial = case.repeat_first_state(30_000)
    assert case.compute_p_value(case.model.run_chains(initial, 200, 0), case.log_p) > 1e-3
    within = np.where(case.strata == case.strata[0], case.log_p, -np.inf)
    confined = case.model.confine_chains().run_chains(initial, 200, 0)
    assert case.compute_p_value(confined, within) > 1e-3


def test_two_sweeps_in_the_same_order_fail_that_test(monkeypatch):
    case, run_step = Case("ccm", (1,) * 5, scale=1.1), Harmonium.run_gibbs_step
    monkeypatch.setattr(Harmonium, "run_gibbs_step", lambda *a, reverse=False: run_step(*a))
    final = case.model.run_chains(case.repeat_first_state(30_000), 100, 0)
    assert case.compute_p_value(final, case.log_p) < 1e-3


@pytest.mark.parametrize("shift", [0, 0.7], ids=["normalized", "changed"])
def test_annealed_samples_and_log_z(case, shift, monkeypatch):
    model = case.model.shift_alpha(shift * np.eye(case.layer.n_units)[0])
    rng = np.random.default_rng(0)
    log_p = case.log_p + shift * case.units[:, 0]
    assert partition.compute_exact(model).value == pytest.approx(logsumexp(log_p), abs=1e-9)
    rows, _ = draw_samples(model, None, 500, 0, rng)

    monkeypatch.setattr(enumeration, "MAX_STATES", 1)
    samples, _ = draw_samples(model, lambda: case.mixture, 10_000, 200, rng)
    assert case.compute_p_value(samples, log_p) > 1e-3
    log_z = partition.estimate_log_partition(model, case.mixture, rows, rng, 4000, 30)
    assert (log_z.value, log_z.reverse) == pytest.approx((logsumexp(log_p),) * 2, abs=0.05)


@pytest.mark.parametrize("is_annealed", [False, True])
def test_missing_cells_are_summed_over(case, is_annealed, monkeypatch):
    if is_annealed:
        monkeypatch.setattr(posterior, "count_completions", lambda rows: np.full(len(rows), 1e9))
    incomplete = np.r_[1, np.full(len(case.layer.sizes) - 1, -1)]
    log_p = np.where(case.states[:, 0] == 1, case.log_p, -np.inf)
    rows = Rows.from_states(np.tile(incomplete, (2000, 1)), case.layer)
    inferred = posterior.Posterior(case.model, lambda: case.mixture, np.random.default_rng(0), 900)
    log_densities = inferred.log_density(rows[:500])
    assert logsumexp(log_densities, b=1 / 500) == pytest.approx(logsumexp(log_p), abs=0.02)
    means = inferred.compute_means(rows[:500]).mean(axis=0)
    assert_allclose(means, softmax(log_p) @ case.units, atol=0.02)
    assert case.compute_p_value(inferred.draw(rows), log_p) > 1e-3


def test_flipped_bits_are_restored(name):
    case, rng = Case(name, (1,) * 5), np.random.default_rng(0)
    log_p = case.log_p + np.where(case.units == case.units[9], np.log(0.8), np.log(0.2)).sum(axis=1)
    inferred = posterior.Posterior(case.model, lambda: case.mixture, rng, 900, flip_rate=0.2)
    means = inferred.compute_means(case.rows[np.full(300, 9)]).mean(axis=0)
    assert_allclose(means, softmax(log_p) @ case.units, atol=0.02)


def test_every_device_makes_the_same_draws(name, device):
    case = Case(name, (3, 1, 4))

    def compute_results(device):
        model = replace(case.model, device=device)
        annealer = Annealer(model, case.mixture, np.full((4, 3), 0.3))
        chains = annealer.run_forward(np.arange(4), 4, np.random.default_rng(0))
        final = model.confine_chains().run_chains(chains.rows, 4, 0)
        return final.to_numpy(), chains.log_weights, model.pseudo_log_likelihood(final[:1])

    for actual, expected in zip(compute_results(device), compute_results(Cpu()), strict=True):
        assert_allclose(actual, expected, atol=1e-4)
