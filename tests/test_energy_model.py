import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit, log_expit, log_softmax, logit
from scipy.stats import multivariate_normal, norm
from support.reference import all_states

from complexcell import ComplexCellModel
from complexcell import energy_model as em

rng = np.random.default_rng(0)
W, Y, NOISE = rng.normal(0, 0.6, (5, 2)), rng.normal(size=(6, 5)), rng.uniform(0.5, 2, 5)
MODEL = {"noise_var": NOISE, "attribute_var": 2.5, "prior": 0.3}


def log_density(*weights, noise=NOISE):
    return multivariate_normal(cov=np.diag(noise) + sum(2.5 * w @ w.T for w in weights)).logpdf(Y)


@pytest.mark.parametrize("weights", [W, rng.normal(size=(5, 7)), W[:, [0, 0]], 0 * W])
def test_against_the_gaussian_density(weights):
    expected = logit(0.3) + log_density(weights) - log_density()
    assert_allclose(em.identity_log_odds(Y, weights, **MODEL), expected, rtol=0, atol=1e-10)


def test_against_quadrature():
    axis = np.linspace(-12, 12, 241)
    a = np.array(list(itertools.product(axis, axis)))
    prior = norm.pdf(a, 0, np.sqrt(2.5)).prod(axis=1) * 0.1**2
    joint = norm.pdf(Y[:, None], a @ W.T, np.sqrt(NOISE)).prod(axis=2) * prior
    odds = 0.3 * joint.sum(axis=1) / (0.7 * norm.pdf(Y, 0, np.sqrt(NOISE)).prod(axis=1))
    assert_allclose(em.identity_log_odds(Y, W, **MODEL), np.log(odds), rtol=0, atol=1e-8)

    mean, covariance = em.attribute_posterior(Y, W, NOISE, 2.5)
    assert_allclose(mean, joint @ a / joint.sum(axis=1, keepdims=True), rtol=0, atol=1e-8)
    assert_allclose(covariance, np.cov(a.T, aweights=joint[0], bias=True), rtol=0, atol=1e-8)


def test_the_posterior_is_calibrated():
    images, identity, attributes = em.sample(200_000, W, **MODEL, random_state=0)
    p = expit(em.identity_log_odds(images, W, **MODEL))
    for rows in np.array_split(p.argsort(), 10):
        assert abs(identity[rows].mean() - p[rows].mean()) < 0.012
    mean, covariance = em.attribute_posterior(images[identity], W, NOISE, 2.5)
    assert_allclose(np.cov((attributes[identity] - mean).T), covariance, atol=0.02)


def test_equation_13():
    basis = np.linalg.qr(W)[0]
    terms = em.orthonormal_terms(Y, basis, 0.7, 2.5, 0.3)
    present, absent = (log_density(*w, noise=np.full(5, 0.7)) for w in ([basis], []))
    assert_allclose(terms.energy + terms.normalisation + terms.prior, np.log(0.3) + present)
    assert_allclose(terms.log_evidence, np.log(0.3 * np.exp(present) + 0.7 * np.exp(absent)))
    assert_allclose(terms.normalisation, -(Y**2).sum(axis=1) / 1.4)


def test_it_is_a_ccm_unit():
    x = all_states(5)
    ccm = ComplexCellModel.from_arrays(**em.as_ccm_unit(W, **MODEL)._asdict(), alpha=np.zeros(5))
    covariance = np.diag(NOISE)
    present = 0.3 * multivariate_normal(cov=covariance + 2.5 * W @ W.T).pdf(x)
    expected = present / (present + 0.7 * multivariate_normal(cov=covariance).pdf(x))
    assert_allclose(1 - np.exp(ccm.free_energy(x)), expected, rtol=0, atol=1e-10)


def test_several_identities():
    weights, priors = (
        [W, rng.normal(size=(5, 1)), rng.normal(size=(5, 3))],
        np.array([0.2, 0.5, 0.7]),
    )
    scores = [
        log_density(*itertools.compress(weights, b)) + np.log(np.where(b, priors, 1 - priors)).sum()
        for b in all_states(3)
    ]
    expected = log_softmax(np.transpose(scores), axis=1).reshape(6, 2, 2, 2)
    assert_allclose(em.joint_log_posterior(Y, weights, NOISE, 2.5, priors), expected, atol=1e-10)


def test_a_million_pixels_and_extreme_evidence():
    weights = np.full((1_000_000, 1), 1e-3)
    log_odds = em.identity_log_odds(1e3 * weights.T, weights)
    assert log_expit(-log_odds) == pytest.approx(-(1e6 / 4 - np.log(2) / 2))


@pytest.mark.parametrize(
    "bad",
    [
        {"Y": Y[0]},
        {"Y": Y.T},
        {"Y": Y * np.nan},
        {"W": W[:, 0]},
        {"noise_var": NOISE[:2]},
        {"noise_var": 0},
        {"attribute_var": -1},
        {"prior": 1},
    ],
)
def test_bad_input_is_named(refused, bad):
    with refused(f"^{next(iter(bad))}"):
        em.identity_log_odds(**{"Y": Y, "W": W} | bad)
