import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

from complexcell.evaluation.density_baselines import fit_independent, fit_mixture, log_likelihood
from complexcell.evaluation.density_checks import Statistics
from complexcell.models.rows import Rows
from complexcell.plots.density import plot_checks
from tools.clusters import Clusters

TRUTH = Clusters.plain(3, 40, 0)
TRAIN, TEST = (TRUTH.draw(n_rows).astype(np.uint8) for n_rows in (2000, 1000))


def statistics(x, train=TRAIN):
    return Statistics.of(Rows.from_array(x), Rows.from_array(train))


def score(fit, train, test):
    return log_likelihood(fit(Rows.from_array(train)), Rows.from_array(test)).mean()


@pytest.mark.parametrize("fit", [fit_independent, fit_mixture])
def test_a_baseline_sums_to_one(fit):
    x = TRAIN[:200, :6] * np.uint8([1, 1, 1, 1, 1, 0])  # a column that is never on in training
    states = np.array(list(itertools.product((0, 1), repeat=6)), np.uint8)
    log_p = log_likelihood(fit(Rows.from_array(x)), Rows.from_array(states))
    assert np.exp(log_p).sum() == pytest.approx(1, abs=1e-5)
    assert log_p.min() > -25


def test_the_mixture_finds_a_true_mixture():
    best, p = TRUTH.log_likelihood(TEST).mean(), TRAIN.mean(axis=0)
    assert score(fit_mixture, TRAIN, TEST) == pytest.approx(best, abs=0.1)
    independent = np.log(np.where(TEST, p, 1 - p)).sum(axis=1).mean()
    assert score(fit_independent, TRAIN, TEST) == pytest.approx(independent, abs=0.02)


def test_the_mixture_is_a_strong_baseline_on_nltcs(test_data):
    data = np.load(test_data / "binary/nltcs.npz")
    assert score(fit_mixture, data["x_train"][:4000], data["x_test"]) > -6.1  # the best are -6.0


def test_statistics_agree_with_numpy_and_scipy():
    ours, pairs = statistics(TEST), np.triu_indices(40, 1)
    assert_allclose(ours.covariances, np.cov(TEST.T, bias=True)[pairs], atol=1e-5)
    assert_allclose(ours.correlations, np.corrcoef(TEST.T)[pairs], atol=1e-4)
    assert_array_equal(ours.distances, cdist(TEST, TRAIN, "cityblock").min(axis=1))
    assert_array_equal(ours.counts, TEST.sum(axis=1))


def test_the_checks_expose_copies_and_lost_correlations():
    held_out, rng = statistics(TEST), np.random.default_rng(0)
    copies = statistics(TRAIN[:1000]).against(held_out)
    shuffled = statistics(rng.permuted(TRAIN, axis=0)).against(held_out)
    assert copies["copied_share"] == 1 and copies["covariances_r"] > 0.95
    assert shuffled["means_r"] > 0.99 and abs(shuffled["covariances_r"]) < 0.2
    assert shuffled["copied_share"] == 0


@pytest.mark.parametrize("n_columns", [1, 40])
def test_names_stay_text_in_the_figure(n_columns):
    ours = statistics(TEST[:50, :n_columns], TRAIN[:, :n_columns])
    figure = plot_checks(ours, {"scm": ours}, [r"$\nonsense{$"] * n_columns)
    figure.draw_without_rendering()
    assert any(r"$\nonsense{$" in text.get_text() for text in figure.axes[0].texts)
