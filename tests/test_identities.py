"""Learning identities and attributes."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.linalg import subspace_angles
from scipy.special import logsumexp
from scipy.stats import multivariate_normal, ortho_group
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.estimator_checks import check_estimator

from complexcell.energy_model import IdentityModel

WEIGHTS = ortho_group.rvs(10, random_state=0)[:6].reshape(3, 2, 10)


def known_clips(n_clips, n_frames, seed=0):
    """With the prior 0.3, and the variances 4 and 0.5."""
    rng = np.random.default_rng(seed)
    causes = (rng.random((n_clips, 1, 3, 1)) < 0.3) * rng.normal(0, 2, (n_clips, n_frames, 3, 2))
    return rng.normal(np.einsum("ntka,kai->nti", causes, WEIGHTS), 0.5**0.5)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("n_frames", [1, 4])
def test_a_known_model_is_recovered(n_frames, seed):
    X = known_clips(12_000 // n_frames, n_frames, seed).squeeze()
    model = IdentityModel(3, random_state=seed).fit(X)
    for truth in WEIGHTS:
        assert min(subspace_angles(truth.T, found.T).max() for found in model.filters_) < 0.08
    assert_allclose([model.prior_, model.attribute_var_, model.noise_var_], [0.3, 4, 0.5], 0.07)


@pytest.mark.parametrize("n_whitened", [None, 10])
def test_against_a_mixture_of_gaussians(n_whitened):
    X = known_clips(300, 2) * np.arange(1, 11) + 1
    model = IdentityModel(2, n_whitened=n_whitened, random_state=0, tol=1e-2).fit(X)
    colouring = model.components_.T * model.scales_
    states, joint, covariances = np.array(list(itertools.product((0, 1), repeat=2))), [], []
    for b in states:
        W = colouring @ model.weights_[b == 1].reshape(-1, 10).T
        covariances += [model.noise_var_ * colouring @ colouring.T + model.attribute_var_ * W @ W.T]
        frames = multivariate_normal(model.mean_, covariances[-1]).logpdf(X)
        joint += [frames.sum(axis=1) + np.log(np.where(b, model.prior_, 1 - model.prior_)).sum()]
    evidence = logsumexp(joint, axis=0)
    assert_allclose(model.log_likelihood(X), evidence, rtol=1e-10)
    assert_allclose(model.history_[-1], evidence.mean() / 2)
    assert_allclose(model.transform(X), np.exp(joint - evidence).T @ states, atol=1e-10)
    means = (X - model.mean_) @ np.linalg.solve(covariances[-1], W) * model.attribute_var_
    assert_allclose(model.attribute_means(X), means.reshape(300, 2, 2, 2), atol=1e-10)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("seed", range(12))
def test_no_fit_is_worse_than_its_start(seed):
    rng = np.random.default_rng(seed)
    draw = (rng.standard_cauchy, rng.random, rng.standard_normal)[seed % 3]
    X = draw((rng.choice([3, 40, 300]), rng.integers(1, 4), 6)) * rng.lognormal(0, 2, 6)
    scores = [IdentityModel(max_iter=n, random_state=0).fit(X).score(X) for n in (0, 1, 2, 5, 30)]
    assert scores == sorted(scores) and scores[-1] > scores[0]


def test_samples_follow_the_model():
    model = IdentityModel(3, n_whitened=10, random_state=0).fit(known_clips(1000, 3) + 5)
    clips = model.sample(20_000, n_frames=3)
    assert model.sample(7).shape == (7, 10)
    assert_allclose(clips.mean(axis=(0, 1)), model.mean_, atol=0.03)
    assert_allclose(model.transform(clips).mean(axis=0), model.prior_, atol=0.015)
    outputs = np.einsum("nti,kai->ntka", clips - model.mean_, model.filters_)
    assert_allclose(outputs.var(), model.noise_var_ + model.prior_ * model.attribute_var_, 0.02)
    energies = (outputs**2).sum(axis=3)
    assert np.corrcoef(energies[:, 0, 0], energies[:, 1, 0])[0, 1] > 0.1, "frames share identities"


def test_saving(tmp_path):
    X = known_clips(200, 2)[..., :9]
    model = IdentityModel(2, n_whitened=8, random_state=0, tol=1e-2).fit(X)
    model.save(tmp_path / "m.npz")
    loaded = IdentityModel.load(tmp_path / "m.npz")
    assert loaded.get_params() == model.get_params() and loaded.n_iter_ == model.n_iter_
    assert_array_equal(loaded.log_likelihood(X), model.log_likelihood(X))
    assert_array_equal(np.load(tmp_path / "m.npz")["filters"], model.filters_.reshape(2, 2, 3, 3))


@pytest.mark.filterwarnings("ignore")
def test_scikit_learns_checks():
    check_estimator(IdentityModel(max_iter=10))


def test_an_early_stop_is_told():
    with pytest.warns(ConvergenceWarning, match="max_iter"):
        IdentityModel(max_iter=1).fit(known_clips(100, 1))


@pytest.mark.parametrize(
    ("settings", "X", "message"),
    [
        ({"n_identities": 3}, np.eye(5), "need 6 inputs"),
        ({"n_attributes": 0}, np.eye(5), "n_attributes"),
        ({"n_whitened": 5}, np.eye(5), "only 4 directions"),
        ({"n_whitened": 2}, np.ones((5, 5)), "only 0 directions"),
        ({}, np.zeros((5, 5)), "zeros"),
        ({}, np.ones((5, 2, 4, 4)), "Flatten"),
    ],
)
def test_a_refused_fit_leaves_the_model_as_it_was(refused, settings, X, message):
    clips = known_clips(50, 1)
    model = IdentityModel(max_iter=0).fit(clips)
    before = model.score(clips)
    with refused(message):
        model.set_params(**settings).fit(X)
    assert model.score(clips) == before


def test_a_mask_is_not_ignored(refused):
    with refused("masked"):
        IdentityModel(1).fit(np.ma.masked_equal(np.eye(9), 1))
