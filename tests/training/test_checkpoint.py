import errno
import logging
import os

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support.marks import fits_a_poor_model

from complexcell.training.auto import AutoRecipe
from complexcell.training.trainer import Trainer

X = np.random.default_rng(0).random((90, 20)) < 0.3
SETTINGS = {
    "recipe": "paper",
    "n_hidden": 5,
    "n_updates": 2300,
    "n_finetune_updates": 700,
    "batch_size": 7,
}


@pytest.fixture
def fit(Model, tmp_path, monkeypatch, caplog):
    caplog.set_level(logging.INFO)

    def fit(stop_after=np.inf, x=X, **changes):
        """Train, but be interrupted after so many updates."""
        update_count, advance = 0, Trainer.advance

        def interrupted(trainer, n_updates):
            nonlocal update_count
            advance(trainer, n_updates)
            if (update_count := update_count + n_updates) > stop_after:
                raise KeyboardInterrupt

        model = Model(**SETTINGS | {"random_state": 0, "backend": "numpy"} | changes)
        with monkeypatch.context() as patch:
            patch.setattr(Trainer, "advance", interrupted)
            try:
                return model.fit(x, checkpoint_dir=tmp_path, checkpoint_seconds=0)
            except KeyboardInterrupt:
                assert not hasattr(model, "alpha_")

    return fit


def resume_until_done(fit, **options):
    """If resuming failed, every attempt would stop at the same update."""
    for _ in range(40):
        if model := fit(**options):
            return model
    pytest.fail("training did not finish in 40 attempts")


def assert_uninterrupted(model, x=X):
    expected = type(model)(**model.get_params()).fit(x)
    assert model.history_ == expected.history_
    for name, array in expected.arrays_.items():
        assert_array_equal(model.arrays_[name], array)


@pytest.mark.parametrize("persistent", [False, True])
def test_resuming_is_exact(fit, caplog, persistent):
    model = resume_until_done(fit, stop_after=450, persistent=persistent)
    assert caplog.text.count("of training") > 4 and "of fine-tuning" in caplog.text
    assert_uninterrupted(model)


@pytest.mark.parametrize("changes", [{"random_state": 1}, {"momentum": 0.5}, {"x": X[::-1]}])
def test_another_runs_checkpoint_is_not_used(fit, caplog, changes):
    fit(stop_after=450)
    assert_uninterrupted(fit(**changes), changes.get("x", X))
    assert "another run" in caplog.text


@pytest.mark.parametrize("damage", [lambda b: b[:-300], lambda b: b[:99] + bytes(99) + b[198:]])
def test_a_damaged_checkpoint_is_not_used(fit, caplog, tmp_path, damage):
    fit(stop_after=450)
    path = tmp_path / "training.npz"
    path.write_bytes(damage(path.read_bytes()))
    assert_uninterrupted(fit())
    assert "damaged" in caplog.text


def test_a_full_disk_stops_only_the_saving(fit, monkeypatch, tmp_path, caplog):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", full)
    assert_uninterrupted(model := fit())
    assert "Continuing without" in caplog.text
    with pytest.raises(OSError, match=r"No space left.*model\.npz"):
        model.save(tmp_path / "model.npz")
    assert not list(tmp_path.iterdir())


def test_a_run_with_no_seed_resumes(fit, caplog):
    model = resume_until_done(fit, stop_after=450, random_state=None)
    assert model.n_updates_ == 3000 and "another run" not in caplog.text


@pytest.mark.slow
@fits_a_poor_model
def test_the_auto_recipe_resumes_exactly_on_grey_rows(fit, caplog):
    grey = 0.9 * X + 0.05
    model = resume_until_done(fit, stop_after=450, x=grey, recipe="auto")
    assert "another run" not in caplog.text
    assert_uninterrupted(model, grey)


@fits_a_poor_model
def test_the_mean_of_a_long_run_survives_interruptions(fit, configure_recipe):
    settings = {"recipe": "auto", "n_updates": 1400, "n_finetune_updates": 0, "weight_decay": 0.01}
    averaged_fraction = AutoRecipe.config.averaged_fraction
    configure_recipe(averaged_fraction=0)
    last = fit(**settings).filters_
    configure_recipe(averaged_fraction=averaged_fraction)
    model = resume_until_done(fit, stop_after=200, **settings)
    assert_uninterrupted(model)
    assert not np.allclose(model.filters_, last)


@fits_a_poor_model
def test_an_interrupted_retry_resumes(fit, configure_recipe, caplog):
    configure_recipe(learning_rate=3000, retry_rate_factor=0.0001)
    model = resume_until_done(
        fit, stop_after=200, recipe="auto", n_updates=1400, n_finetune_updates=0
    )
    assert "Starting again" in caplog.text and "another run" not in caplog.text
    assert_uninterrupted(model)


def test_the_completions_of_missing_cells_resume_too(fit):
    incomplete = np.where(np.eye(90, 20) + np.eye(90, 20, -30), np.nan, X)
    model = resume_until_done(fit, stop_after=900, x=incomplete)
    assert_uninterrupted(model, incomplete)
