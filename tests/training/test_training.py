"""The trainer, and the paper's recipe."""

import itertools
from functools import partial
from unittest.mock import Mock

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import reference
from support.programs import bind_model

from complexcell import ComplexCellModel, SimpleCellModel
from complexcell.backends.cpu import Cpu
from complexcell.data.dataset import Dataset
from complexcell.data.preprocessing import Preprocessing
from complexcell.errors import DivergenceError
from complexcell.models.layer import Layer
from complexcell.models.rows import Rows
from complexcell.settings import ComplexCellSettings
from complexcell.training import divergence
from complexcell.training.callbacks import AverageParameters, RestartChains
from complexcell.training.optimizers import Adam, Momentum
from complexcell.training.trainer import OptimizerState, Phase, Trainer, shuffle_batches


@pytest.fixture
def Model(Model):
    return partial(Model, recipe="paper")


@pytest.mark.parametrize(
    ("n_steps", "n_chains", "optimizer", "is_grey"),
    [
        (1, None, Momentum(0.9), False),
        (3, None, Momentum(0.9), True),
        (2, 10, Momentum(0.9), False),
        (2, 10, Adam(0.8, 0.9, 0.05), False),
    ],
)
def test_updates_match_a_plain_implementation(name, device, n_steps, n_chains, optimizer, is_grey):
    p = reference.random_parameters(name, 9, 5, 6, scale=0.3)
    x = np.random.default_rng(0).random((20, 9), np.float32)
    x = x if is_grey else x < 0.4
    rates = {"filters": 0.05, "pooling": 0.01, "bias": 0.1}
    phase = Phase("training", 6, 7, n_chains, n_steps, optimizer, rates, 0.2, (1, 0.4))
    rows = Rows(x, Layer.from_bit_count(9), is_binary=False) if is_grey else Rows.from_array(x)
    trainer = Trainer(bind_model(p, device), rows, phase, seed=5)
    batches = x[trainer.state.read("batches")].astype(float)
    chains = trainer.get_optimizer_state().chains.astype(float) if n_chains else None
    trainer.advance(6)

    velocity, square, times = dict.fromkeys(p, 0), dict.fromkeys(p, 0), itertools.count()

    def uniforms(like):
        return reference.uniforms(5, next(times), like.shape)

    for update, batch in enumerate(batches[:6]):
        bits = (uniforms(batch) < batch).astype(float) if is_grey else batch
        chains = chains if n_chains else bits
        for _ in range(n_steps):
            means = reference.hidden_means(p, chains)
            chains = reference.resample_pixels(p, chains, uniforms(means) < means, uniforms(chains))
        positive, negative = reference.statistics(p, bits), reference.statistics(p, chains)
        for key, value in p.items():
            rate = {"W": 0.05, "J": 0.05, "V": 0.01}.get(key, 0.1) * (1 - 0.1 * update)
            gradient = (
                positive[key] / 7 - negative[key] / len(chains) - 0.2 * value * (value.ndim == 2)
            )
            if isinstance(optimizer, Momentum):
                step = velocity[key] = 0.9 * velocity[key] + rate * gradient
            else:
                velocity[key] = 0.8 * velocity[key] + 0.2 * gradient
                square[key] = 0.9 * square[key] + 0.1 * (gradient**2 + 0.05**2)
                size = np.sqrt(square[key] / (1 - 0.9 ** (update + 1)))
                step = rate * velocity[key] / (1 - 0.8 ** (update + 1)) / size
            p[key] = value + step

    for key, value in trainer.get_model().arrays.items():
        assert_allclose(value, p[key], atol=2e-6)


def test_each_epoch_is_a_new_order_of_distinct_rows():
    epochs = shuffle_batches(
        Rows.from_array(np.eye(103)), 10, 200, np.random.default_rng(0)
    ).reshape(-1, 100)
    assert all(len(set(epoch)) == 100 for epoch in epochs)
    assert len(np.unique(epochs, axis=0)) == len(epochs)
    assert set(epochs.ravel()) == set(range(103))


def test_training_approaches_a_known_distribution(Model, name, backend):
    # Either of two patterns, with a tenth of the pixels flipped.
    n_flips = abs(reference.all_states(5) - [1, 1, 0, 0, 1]).sum(axis=1)
    truth = (0.1**n_flips * 0.9 ** (5 - n_flips) + 0.9**n_flips * 0.1 ** (5 - n_flips)) / 2
    x = np.random.default_rng(0).choice(reference.all_states(5), 20_000, p=truth)

    def compute_kl(n_updates):
        model = Model(8, n_updates=n_updates, gibbs_steps=5, random_state=0, backend=backend)
        model.set_params(learning_rate=0.02, weight_decay=0, initial_scale=0.3).fit(x)
        return truth @ np.log(truth / reference.pixel_distribution(model.arrays_))

    assert compute_kl(30_000) < 0.02 * compute_kl(0)


def test_fine_tuning_later_equals_fine_tuning_at_once(Model, digits):
    x, settings = digits.x_train[:300], {"n_updates": 300, "random_state": 3}
    at_once = Model(**settings, n_finetune_updates=50).fit(x)
    later = Model(**settings).fit(x)
    before = later.transform(x)
    later.set_params(n_finetune_updates=50).finetune(x)
    assert_array_equal(at_once.transform(x), later.transform(x))
    assert not np.allclose(before, later.transform(x))
    assert at_once.history_ == later.history_


def test_history_and_progress(Model, digits, capsys):
    x, held_out = digits.x_train[:500], digits.x_test[:50]
    model = Model(n_updates=2500, random_state=0, verbose=True).fit(x, X_val=held_out)
    assert [record["update"] for record in model.history_] == [1000, 2000, 2500]
    assert model.history_[-1]["held_out"] == pytest.approx(model.score(held_out), rel=1e-4)
    assert "2,500 of 2,500 updates, 00:00 left" in capsys.readouterr().err
    silent = Model(n_updates=2500, random_state=0).fit(x)
    assert_array_equal(silent.alpha_, model.alpha_)
    assert capsys.readouterr().err == ""


@pytest.mark.parametrize(
    "settings",
    [
        {"learning_rate": 500},
        {"bias_rate": 1e4},
        {"n_finetune_updates": 500, "finetune_rate_factor": 1e5},
    ],
)
def test_divergence_names_the_update_and_the_rate(Model, digits, settings):
    model = Model(n_updates=500, random_state=0, **settings)
    with pytest.raises(DivergenceError, match=rf"by update \d+: .* Lower {list(settings)[-1]}"):
        model.fit(digits.x_train)
    assert not hasattr(model, "alpha_")


def test_damping_keeps_the_ccm_alive_on_large_images(bundle):
    x = Preprocessing(56).apply(Dataset.load(bundle).x_train[:500])
    model = ComplexCellModel(16, recipe="paper", n_updates=300, batch_size=32, random_state=0).fit(
        x
    )
    assert (model.transform(x, "hidden").std(axis=0) > 0.02).sum() > 8
    with pytest.raises(DivergenceError, match="Lower learning_rate"):
        model.set_params(damp_above=None).fit(x)


def test_saturation_counts_as_divergence():
    # One huge step saturates every unit, and leaves a good likelihood.
    model = SimpleCellModel(
        recipe="paper", n_updates=1, learning_rate=50, initial_hidden_bias=0, random_state=0
    )
    with pytest.raises(DivergenceError, match=r"hidden units are stuck .* Lower learning_rate"):
        model.fit(np.ones((3, 200)))


def test_damping_is_the_stated_change_of_settings():
    x = np.tile([[1, 1, 0, 0], [0, 1, 1, 0]], (4, 1))  # two pixels on
    start = reference.random_parameters("ccm", 4, 3, 3, scale=0.3)
    damped, expected = (
        ComplexCellModel.from_arrays(**start)
        .set_params(recipe="paper", random_state=0, **settings)
        .partial_fit(x)
        for settings in (
            {"learning_rate": 0.4, "pooling_rate": 0.8, "damp_above": 1},
            {"learning_rate": 0.2, "pooling_rate": 0.2, "damp_above": 2},
        )
    )
    assert_array_equal(damped.J_, expected.J_)
    assert_array_equal(damped.V_, expected.V_)


@pytest.mark.parametrize(("n_on", "rate_scale"), [(45, 1), (60, 0.75**2), (180, 1 / 4)])
def test_denser_rows_than_the_papers_lower_only_the_rates_that_are_left_out(n_on, rate_scale):
    x, paper_values = np.tile(np.arange(200) < n_on, (4, 1)), ComplexCellSettings.get_paper_values()
    used = ComplexCellModel(4, recipe="paper", pooling_rate=1e-4).partial_fit(x).settings_
    assert used["bias_rate"] == pytest.approx(rate_scale * paper_values["bias_rate"])
    assert used["learning_rate"] == pytest.approx(
        rate_scale * 45 / n_on * paper_values["learning_rate"]
    )
    assert used["pooling_rate"] == pytest.approx((45 / n_on) ** 2 * 1e-4)


def test_the_mean_is_of_the_models_after_the_given_update():
    start = bind_model(reference.random_parameters("scm", 6, 3, 0), Cpu())
    rates, rows = dict.fromkeys(("filters", "bias"), 0.05), Rows.from_array(np.eye(6))
    phase = Phase(
        "training", 512, 3, None, 1, Momentum(0), rates, callbacks=(AverageParameters(200),)
    )
    trainer, seen = Trainer(start, rows, phase, 0), []
    for _ in range(4):
        trainer.advance(128)
        seen.append(trainer.get_model().arrays["W"])
    mean = trainer.get_final_arrays()["W"]
    assert mean == pytest.approx(np.mean(seen[1:], axis=0), abs=1e-6)
    assert mean != pytest.approx(seen[-1], abs=0.01)


def test_restarts_bring_chains_to_a_mode_that_they_cannot_enter():
    p = {"W": np.full((1, 20), 8.0), "alpha": np.full(20, -4.0), "beta": np.array([-80.0])}
    zero_rates = dict.fromkeys(("filters", "bias"), 0)
    previous = OptimizerState(0, {}, np.zeros((50, 20)))
    for restarts, expected in ((0, 0), (0.5, 0.75)):
        phase = Phase(
            "training", 256, 5, 50, 1, Momentum(0), zero_rates, callbacks=(RestartChains(restarts),)
        )
        trainer = Trainer(
            bind_model(p, Cpu()), Rows.from_array(np.ones((5, 20))), phase, 0, previous
        )
        trainer.advance(256)
        assert trainer.get_optimizer_state().chains.mean() == pytest.approx(expected, abs=0.15)


def test_a_ccm_whose_units_stay_on_has_not_diverged():
    start = reference.random_parameters("ccm", 6, 4, 4, scale=0.1)
    trainer = Mock(initial_model=bind_model(start, Cpu()), update_count=1)
    trainer.get_model.return_value = bind_model(start | {"gamma": np.full(4, 30.0)}, Cpu())
    divergence.check_hidden_units(trainer, Rows.from_array(np.eye(6)))
    trainer.get_model.return_value = bind_model(start | {"gamma": np.full(4, -30.0)}, Cpu())
    with pytest.raises(divergence.Diverged):
        divergence.check_hidden_units(trainer, Rows.from_array(np.eye(6)))
