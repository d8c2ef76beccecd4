"""Far clusters get their true masses, in samples, likelihoods and restorations alike."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import softmax
from sklearn.exceptions import ConvergenceWarning
from support import reference
from support.programs import bind_model

from complexcell import load
from complexcell.backends.cpu import Cpu
from complexcell.inference import enumeration
from complexcell.inference.stratification import merge_components
from complexcell.models.mixture import Mixture
from complexcell.models.rows import Rows
from complexcell.training.auto import AutoRecipe, sort_by_cluster
from complexcell.training.finalization import Finalizer
from tools.clusters import Clusters


@pytest.fixture(params=[2**20, 1], ids=["enumerated", "annealed"])
def finalize(request, monkeypatch):
    """It returns every state, and its exact probability under the final model."""
    monkeypatch.setattr(enumeration, "MAX_STATES", request.param)

    def finalize(arrays, x):
        rng = np.random.default_rng(0)
        rows = Rows.from_array(x)
        states = reference.all_states(x.shape[1])
        finalizer = Finalizer(AutoRecipe.config, Mixture.fit(rows), 2000, True, rng)
        model, _ = finalizer.run(bind_model(arrays, Cpu()), rows, None)
        return states, softmax(model.log_density(Rows.from_array(states)))

    return finalize


@pytest.mark.parametrize("excess", [-4, 0, 3, 18])
def test_two_equal_clusters_get_equal_masses(finalize, excess):
    """The mode of ones has `excess` nats too much, and no Gibbs chain goes between the two."""
    x = (np.arange(2000) % 2)[:, None] ^ (np.random.default_rng(0).random((2000, 14)) < 0.018)
    arrays = {"W": np.full((1, 14), 8.0), "alpha": np.full(14, -4.0), "beta": np.r_[excess - 56.0]}
    states, probabilities = finalize(arrays, x)
    assert probabilities[states.mean(axis=1) > 0.5].sum() == pytest.approx(0.5, abs=0.03)


def test_two_clusters_rise_and_not_the_mode_beyond_them(finalize):
    """Either half may be on, and each lacks 8 nats. A bias would raise both together by 16."""
    halves = np.eye(3, 2).repeat(8, axis=1).astype(int)
    x = halves[np.arange(2100) % 3] ^ (np.random.default_rng(0).random((2100, 16)) < 0.018)
    W = np.r_[8.0 * halves[:2], np.full((1, 16), 2.0)]
    states, probabilities = finalize(
        {"W": W, "alpha": np.full(16, -4.0), "beta": np.r_[-40.0, -40, -29]}, x
    )
    half_counts = (states.reshape(-1, 2, 8).mean(axis=2) > 0.5).sum(axis=1)
    assert np.bincount(half_counts, probabilities) == pytest.approx([1 / 3, 2 / 3, 0], abs=0.03)


def test_newton_steps_match_the_means_within_strata(finalize):
    rng = np.random.default_rng(0)
    x = np.c_[
        (np.arange(2000) % 2)[:, None] ^ (rng.random((2000, 10)) < 0.018), rng.random(2000) < 0.7
    ]
    W, alpha = np.r_[np.full(10, 8.0), 0][None], np.r_[np.full(10, -4.0), 0]
    states, probabilities = finalize({"W": W, "alpha": alpha, "beta": np.r_[-35.0]}, x)
    assert probabilities @ states == pytest.approx(x.mean(axis=0), abs=0.03)


@pytest.mark.parametrize(
    ("transitions", "expected"),
    [
        ([[9, 1], [1, 9]], [0, 1]),
        ([[8, 2], [8, 2]], [0, 0]),
        ([[4, 0, 6], [0, 9, 1], [6, 0, 4]], [1, 0, 1]),
        ([[9, 0], [0, 0]], [0, 0]),
    ],
)
def test_components_merge_where_chains_mix(transitions, expected):
    assert merge_components(np.array(transitions, float), 0.5).tolist() == expected


def test_a_model_whose_chains_mix_keeps_the_papers_energy(Model):
    rng = np.random.default_rng(0)
    x = (rng.random((5000, 1)) < 0.5) ^ (rng.random((5000, 6)) < 0.25)
    model = Model(4, n_updates=1000, weight_decay=0.001, random_state=0).fit(x)
    assert -model.free_energy(x) == pytest.approx(
        reference.log_unnormalised(model.arrays_, 1.0 * x), abs=1e-4
    )


def test_strata_are_saved_and_end_with_the_papers_recipe(Model, tmp_path):
    x = Clusters.plain(4, 60).draw(500)
    model = Model(8, n_updates=1000, random_state=0).fit(x)
    model.save(tmp_path / "model.npz")
    loaded = load(tmp_path / "model.npz")
    assert loaded.free_energy(x).tolist() == model.free_energy(x).tolist()
    assert loaded.sample(50, 20).tolist() == model.sample(50, 20).tolist()

    def has_papers_energy(model):
        return np.allclose(model.free_energy(x), Model.from_arrays(**model.arrays_).free_energy(x))

    assert not has_papers_energy(model) and not has_papers_energy(model.partial_fit(x[:9]))
    assert has_papers_energy(model.set_params(recipe="paper").partial_fit(x[:9]))
    assert has_papers_energy(loaded.set_params(recipe="paper", n_finetune_updates=1).finetune(x))


def test_the_mixture_finds_even_the_smallest_cluster():
    truth = Clusters.plain(20, 100)
    mixture = Mixture.fit(Rows.from_array(truth.draw(3000)))
    assert abs(mixture.means[:, None] - truth.means).mean(axis=2).min(axis=0).max() < 0.05


@pytest.mark.parametrize(
    ("n_clusters", "n_columns", "settings"),
    [
        (6, 80, {"n_hidden": 48, "n_updates": 1400}),
        pytest.param(20, 200, {"n_updates": 4000}, marks=pytest.mark.slow),
    ],
)
def test_a_fitted_model_against_the_truth(Model, n_clusters, n_columns, settings):
    truth = Clusters.plain(n_clusters, n_columns)
    x, test = truth.draw(3000), truth.draw(500)
    model = Model(random_state=0, **settings).fit(x)
    samples, bounds = model.sample(2000, n_steps=200), model.likelihood_bounds(test)
    assert truth.total_variation(samples, x) < 0.08
    exact = -model.free_energy(test).mean() - truth.log_z(model)
    assert exact > 1.05 * truth.log_likelihood(test).mean()
    assert bounds.is_reliable and bounds.value == pytest.approx(exact, abs=0.2)
    known = truth.rng.random((50, n_columns)) < 10 / n_columns
    errors = model.restore(test[:50], missing=~known) - truth.posterior_means(test[:50], known)
    assert abs(errors[~known]).mean() < 0.05


def test_restarted_chains_keep_the_clusters_frequencies():
    truth, rng = Clusters.plain(6, 80), np.random.default_rng(0)
    rows = sort_by_cluster(Rows.from_array(x := truth.draw(3000)).sort())
    for _ in range(20):  # chance alone would give about 0.15
        assert truth.total_variation(rows[rows.draw_spaced_indices(32, rng)].to_numpy(), x) < 0.1
    weighted = replace(rows, weights=np.where(np.arange(3000) < 1000, 6.0, 1))
    assert np.count_nonzero(weighted.draw_spaced_indices(32, rng) < 1000) == 24


def test_samples_that_do_not_match_are_reported(Model, monkeypatch):
    monkeypatch.setattr("complexcell.training.finalization.find_strata", lambda *_: None)
    truth = Clusters.plain(6, 200)
    with pytest.warns(ConvergenceWarning) as caught:
        model = Model(16, n_updates=1400, random_state=0).fit(x := truth.draw(1000))
    assert "do not match its training rows" in str(caught[0].message)
    assert truth.total_variation(model.sample(500, n_steps=100), x) > 0.2
