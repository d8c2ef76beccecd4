"""The auto recipe needs no tuning, obeys its user, and says when it has failed."""

import logging
import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_digits
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import BernoulliRBM
from sklearn.pipeline import make_pipeline
from support.marks import fits_a_poor_model

from complexcell import ComplexCellModel
from complexcell.errors import DivergenceError
from complexcell.evaluation.retrieval import retrieve
from complexcell.models.rows import Rows
from complexcell.settings import ComplexCellSettings
from complexcell.training.auto import AutoRecipe
from complexcell.training.defaults import choose_weight_decay, resolve_settings
from complexcell.training.search import HyperparameterSearch
from complexcell.training.trainer import Trainer

GREY, LABELS = load_digits().data / 16, load_digits().target
SMALL = np.random.default_rng(0).permutation(GREY > 0.45)


def compute_gain(model, train, test):
    """In nats a row, over independent pixels."""
    bounds = model.likelihood_bounds(test)
    assert bounds.is_reliable
    return bounds.lower - Rows.from_array(train).marginals.compute_log_likelihood(test).mean()


@pytest.mark.parametrize(
    ("n_rows", "min_gain"), [(60, 3), pytest.param(300, 10, marks=pytest.mark.slow)]
)
def test_few_rows_do_not_overfit(Model, digits, n_rows, min_gain):
    x = digits.x_train[:n_rows]
    assert compute_gain(Model(random_state=0).fit(x), x, digits.x_test[:500]) > min_gain


@pytest.mark.slow
@pytest.mark.parametrize("persistent", [False, True])
@pytest.mark.parametrize(("batch_size", "n_updates"), [(1, 8000), (10, 1400), (1000, 400)])
def test_any_batch_size_trains(Model, batch_size, n_updates, persistent):
    settings = {"batch_size": batch_size, "persistent": persistent, "weight_decay": 0.005}
    model = Model(16, n_updates=n_updates, random_state=0, **settings)
    if model.name == "ccm":
        model.set_params(negative_pooling=0)
    assert compute_gain(model.fit(SMALL[:1400]), SMALL[:1400], SMALL[1400:]) > 2.5


@pytest.mark.parametrize(
    ("size", "n_epochs"), [pytest.param(1, 2, marks=pytest.mark.slow), (350, 10)]
)
def test_partial_fit_trains(Model, size, n_epochs):
    model = Model(16, random_state=0)
    for start in n_epochs * list(range(0, 1400, size)):
        model.partial_fit(SMALL[start : start + size])
    assert compute_gain(model, SMALL[:1400], SMALL[1400:]) > 2


@pytest.mark.parametrize("recipe", ["auto", "paper"])
def test_a_kept_program_trains_as_a_new_one_would(Model, phases, recipe):
    kept, fresh = (Model(8, recipe=recipe, batch_size=20, random_state=0) for _ in range(2))
    chunks = np.split(SMALL, [*range(40, 1200, 40), 1230, 1270])[:-1]
    for chunk in chunks:
        kept.partial_fit(chunk).alpha_[0] = 0
    assert len(phases) < len(chunks) * 2 / 3
    for chunk in chunks:
        (fresh := pickle.loads(pickle.dumps(fresh)).partial_fit(chunk)).alpha_[0] = 0
    assert np.array_equal(kept.filters_, fresh.filters_)


def test_given_settings_are_obeyed(Model, phases):
    settings = {"n_updates": 101, "batch_size": 9, "gibbs_steps": 3, "persistent": False}
    settings |= {"learning_rate": 0.007, "bias_rate": 0, "momentum": 0.5, "weight_decay": 0.123}
    model = Model(5, **settings, random_state=0).fit(SMALL)
    assert model.settings_.items() >= settings.items() and model.n_updates_ == 101
    assert {(p.batch_size, p.gibbs_steps, p.n_chains, p.optimizer.beta1) for p in phases} == {
        (9, 3, None, 0.5)
    }
    assert {(p.rates["filters"], p.weight_decay) for p in phases} == {(0.007, 0.123)}
    assert model.alpha_ == pytest.approx(Rows.from_array(SMALL).marginals.logits, abs=1e-6)

    phases.clear()
    Model(5, n_updates=101, random_state=0).fit(SMALL)
    assert phases[0].n_chains is None and phases[-1].n_chains and phases[-1].rate_factors[1] == 0


def test_held_out_rows_raise_a_decay_that_is_too_weak(Model, monkeypatch):
    monkeypatch.setattr(
        Model._SETTINGS_CLASS, "AUTO_PRIOR_STRENGTH", Model.AUTO_PRIOR_STRENGTH / 100
    )
    model = Model(20, n_updates=1500, random_state=0).fit(SMALL[:40], X_val=SMALL[40:200])
    assert model.settings_["weight_decay"] > 6 * choose_weight_decay(
        model, Rows.from_array(SMALL[:40]).marginals, AutoRecipe.config
    )
    assert "held_out" in model.history_[-1]


def test_trials_side_by_side_choose_as_they_do_in_turn(Model, caplog, monkeypatch):
    # A weak first decay makes the search long.
    monkeypatch.setattr(
        Model._SETTINGS_CLASS, "AUTO_PRIOR_STRENGTH", Model.AUTO_PRIOR_STRENGTH / 16
    )
    with caplog.at_level(logging.DEBUG, "complexcell"):
        one, two = (
            Model(20, n_threads=n, random_state=0).fit(SMALL[:60], X_val=SMALL[60:200])
            for n in (1, 2)
        )
    scores = [line for line in caplog.messages if line.startswith("The trial")]
    assert len(scores) >= 6 and scores[: len(scores) // 2] == scores[len(scores) // 2 :]
    assert np.array_equal(one.filters_, two.filters_)


@fits_a_poor_model
def test_it_recovers_from_a_divergence(Model, configure_recipe, caplog):
    configure_recipe(learning_rate=3000, retry_rate_factor=0.001)
    with caplog.at_level(logging.INFO):
        model = Model(16, n_updates=1400, random_state=0).fit(SMALL)
    assert "Starting again" in caplog.text and model.settings_["learning_rate"] < 10
    assert (
        model.score(SMALL) > Rows.from_array(SMALL).marginals.compute_log_likelihood(SMALL).mean()
    )
    with pytest.raises(DivergenceError, match="Lower learning_rate, now 5000"):
        Model(16, n_updates=300, learning_rate=5000, random_state=0).fit(SMALL)


def test_a_failure_is_reported_with_its_cause(Model):
    noise = np.random.default_rng(0).random((2000, 30)) < 0.3
    with pytest.warns(
        ConvergenceWarning, match="no better than independent columns.*really be independent"
    ):
        Model(8, n_updates=1000, weight_decay=0, random_state=0).fit(noise)
    with pytest.warns(ConvergenceWarning) as caught:
        Model(30, n_updates=1400, weight_decay=0, random_state=0).fit(noise[:50])
    assert "It overfits" in str(caught[-1].message)
    with warnings.catch_warnings(action="error"):
        Model(16, n_updates=1000, random_state=0).fit(SMALL)


def test_the_recipe_chooses_the_size_unless_it_is_given(Model):
    def choose_size(x, **settings):
        return Model(n_updates=0, **settings).fit(x).settings_["n_hidden"]

    assert (
        choose_size(SMALL[:30])
        < choose_size(SMALL[:, :20])
        < choose_size(SMALL)
        <= Model.MAX_AUTO_HIDDEN
    )
    assert (choose_size(SMALL, n_hidden=7), choose_size(SMALL, recipe="paper")) == (7, 49)


@pytest.mark.slow
def test_hidden_codes_of_grey_digits_classify_as_well_as_bernoulli_rbms(Model):
    def accuracy(encoder):
        pipeline = make_pipeline(encoder, LogisticRegression(alpha=0.01, max_iter=3000))
        return pipeline.fit(GREY[::2], LABELS[::2]).score(GREY[1::2], LABELS[1::2])

    peer = BernoulliRBM(100, learning_rate=0.06, n_iter=20, random_state=0)
    assert accuracy(Model(100, code="hidden", random_state=0)) >= accuracy(peer)


@pytest.mark.slow
def test_the_default_ccm_on_standard_data(test_data, digits):
    """Independent columns score -100 on dna, and an untrained CCM has a mAP below 0.4."""
    dna = np.load(test_data / "binary/dna.npz")
    bounds = ComplexCellModel(random_state=0).fit(dna["x_train"]).likelihood_bounds(dna["x_valid"])
    assert bounds.is_reliable and bounds.lower > -85
    data = digits.validation()
    encode = ComplexCellModel(random_state=0).fit(data.x_train).transform
    result = retrieve(encode(data.x_test), data.y_test, encode(data.x_train), data.y_train)
    assert result.average_precision.mean() > 0.52


def test_partial_fit_trains_on_from_given_arrays(Model):
    trained = Model(16, n_updates=1400, random_state=0).fit(SMALL[:1400])
    model = Model.from_arrays(**trained.arrays_).set_params(random_state=0)
    for start in range(0, 300, 10):
        model.partial_fit(SMALL[start : start + 10])
    assert 0 < abs(model.alpha_ - trained.alpha_).max() < 0.05
    assert model.score(SMALL[1400:]) > trained.score(SMALL[1400:]) - 0.1


@pytest.fixture
def phases(monkeypatch):
    """Those that are begun."""
    seen, begin = [], Trainer.__init__
    monkeypatch.setattr(Trainer, "__init__", lambda t, *a: (seen.append(a[2]), begin(t, *a))[1])
    return seen


@fits_a_poor_model
def test_fine_tuning_keeps_the_rates_of_a_retry(Model, configure_recipe, phases):
    configure_recipe(learning_rate=3000, retry_rate_factor=0.001)
    model = Model(16, n_updates=300, n_finetune_updates=9, random_state=0).fit(SMALL)
    assert phases[-1].name == "fine-tuning"
    assert phases[-1].rates["filters"] == model.settings_["learning_rate"] < 10


def test_with_no_rate_to_lower_the_first_divergence_is_the_error(phases):
    with pytest.raises(DivergenceError):
        ComplexCellModel(4, n_updates=99, learning_rate=500, pooling_rate=1, bias_rate=1).fit(SMALL)
    assert len(phases) == 1


def test_candidates_that_differ_in_any_setting_get_their_own_trial():
    rows, config = Rows.from_array(SMALL), AutoRecipe.config
    search = HyperparameterSearch(
        config,
        rows,
        resolve=lambda candidate: resolve_settings(candidate, rows.marginals, config),
        run_trial=lambda settings: settings.bias_rate + 10 * settings.pooling_rate,
    )
    candidates = [ComplexCellSettings(bias_rate=b, pooling_rate=p) for b in (1, 2) for p in (1, 2)]
    assert [search.score(search.resolve(candidate)) for candidate in candidates] == [11, 21, 12, 22]


@pytest.mark.parametrize(("row_count", "expected"), [(200, 32), (10, 10)])
def test_partial_fit_records_the_batch_size_that_it_uses(Model, phases, row_count, expected):
    model = Model(4).partial_fit(SMALL[:row_count])
    assert model.settings_["batch_size"] == phases[0].batch_size == expected


@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(s, marks=pytest.mark.slow) for s in range(1, 9))]
)
def test_the_filters_survive_on_nested_categories(seed):
    """Weight decay can pull every filter to zero, where a CCM has no gradient."""
    rng = np.random.default_rng(seed)
    towns = rng.integers(24, size=300)
    truth = pd.DataFrame({"town": towns, "province": towns // 4}).astype(str)
    truth[["region", "smoker"]] = rng.integers([3, 2], size=(300, 2)).astype(str)
    is_hidden = rng.random(300) < 0.2
    table = truth.assign(province=truth["province"].mask(is_hidden))
    imputed = ComplexCellModel(random_state=seed).fit(table).impute(table)
    assert imputed["province"].tolist() == truth["province"].tolist()
