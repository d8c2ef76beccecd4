"""Long chains reach the enumerated distribution."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.stats import chisquare
from support import reference

from complexcell.inference import enumeration

N_CHAINS, N_STEPS = 20_000, 60


def matches_distribution(p, samples):
    expected = len(samples) * reference.pixel_distribution(p)
    assert expected.min() > 5, "the test needs a model that visits every state"
    counts = np.bincount(reference.state_numbers(samples), minlength=len(expected))
    return chisquare(counts, expected).pvalue > 1e-3


@pytest.mark.parametrize("seed", range(3))
def test_the_sampler_is_exact(Model, name, backend, seed):
    p = reference.random_parameters(name, 4, 3, 3, seed=seed, scale=0.6)
    model = Model.from_arrays(**p).set_params(backend=backend)
    assert matches_distribution(
        p, model.sample(np.zeros((N_CHAINS, 4)), N_STEPS, random_state=seed)
    )


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("together", [False, True])
def test_updating_ccm_pixels_together_fails_that_test(seed, together):
    p = reference.random_parameters("ccm", 4, 3, 3, seed=seed, scale=0.6)
    rng, x = np.random.default_rng(seed), np.zeros((N_CHAINS, 4))
    for _ in range(N_STEPS):
        h = rng.random((N_CHAINS, 3)) < reference.hidden_means(p, x)
        x = reference.resample_pixels(p, x, h, rng.random(x.shape), together)
    assert matches_distribution(p, x) != together


def test_seeds_and_blocks(Model, name):
    model = Model.from_arrays(**reference.random_parameters(name, 40, 3, 3, scale=0.1))
    x = np.zeros((1100, 40), np.uint8)
    first, again, other = (model.sample(x, 2, random_state=seed) for seed in (0, 0, 1))
    assert_array_equal(first, again)
    assert len(np.unique(np.r_[first, other], axis=0)) == 2200, "no two chains mass their noise"
    assert_array_equal(model.sample(first, 0), first)
    assert not x.any()


def test_new_rows_of_a_tiny_model_are_exact(Model, name):
    p = reference.random_parameters(name, 4, 3, 3, scale=0.6)
    assert matches_distribution(p, Model.from_arrays(**p).sample(N_CHAINS, random_state=0))


@pytest.mark.parametrize("limit", [2**20, 1], ids=["enumerated", "annealed"])
def test_new_rows_cover_far_modes_in_proportion(Model, name, limit, monkeypatch):
    """Nearly all pixels are on, or nearly all are off, and no Gibbs chain goes between."""
    monkeypatch.setattr(enumeration, "MAX_STATES", limit)
    n_units = 14
    ones = np.ones((1, n_units))
    if name == "scm":
        p = {"W": 8 * ones, "alpha": -4 * ones[0], "beta": np.array([1.2 - 4 * n_units])}
    else:
        p = {
            "J": ones,
            "V": [[0.5]],
            "alpha": (1.2 / n_units - 0.5 * n_units) * ones[0],
            "gamma": [9],
        }
    model, states = Model.from_arrays(**p), reference.all_states(n_units)
    mass = reference.pixel_distribution(model.arrays_)[states.mean(axis=1) > 0.5].sum()
    assert 0.7 < mass < 0.8
    assert model.sample(np.zeros((100, n_units)), 300, random_state=0).mean() < 0.1
    samples = model.sample(3000, random_state=0)
    assert (samples.mean(axis=1) > 0.5).mean() == pytest.approx(mass, abs=0.03)
