import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit
from support import reference

from complexcell import ComplexCellModel

X = np.eye(4)


@pytest.mark.parametrize("value", [1.01, 255, -1, np.inf])
def test_pixels_must_be_binary(Model, refused, value):
    x = X.copy()
    x[2, 1] = value
    with refused(r"0 or 1, or probabilities, but X\[2, 1\] is"):
        Model().fit(x)
    with refused("0 or 1"):
        Model(n_updates=1).fit(X).transform(x)


@pytest.mark.parametrize(
    "setting",
    [
        {"n_hidden": 0},
        {"n_hidden": 10**9},
        {"n_updates": 1.5},
        {"batch_size": True},
        {"momentum": 1},
        {"learning_rate": np.nan},
        {"backend": "gpu"},
        {"recipe": "best"},
        {"n_threads": 0},
        {"code": "h"},
        {"random_state": -1},
    ],
)
def test_a_bad_setting_is_named(Model, refused, setting):
    with refused(f"^{next(iter(setting))}"):
        Model(**setting).fit(X)


def test_the_number_of_pixels_must_match(Model):
    with pytest.raises(ValueError, match="expecting 4 features"):
        Model(n_updates=1).fit(X).sample(np.eye(5))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"V": np.ones((3, 2))}, r"V must have the shape \(n_filters=2, n_hidden=2\)"),
        ({"alpha": np.ones((1, 4))}, "alpha must have the shape"),
        ({"gamma": [0, np.inf, 0]}, "gamma holds values that are not finite"),
    ],
)
def test_from_arrays_checks_them(refused, change, message):
    arrays = {"J": np.ones((2, 4)), "V": np.ones((2, 3)), "alpha": np.ones(4), "gamma": np.ones(3)}
    with refused(message):
        ComplexCellModel.from_arrays(**arrays | change)


@pytest.mark.parametrize(("n_hidden", "n_filters"), [(3, 7), (7, 3)])
def test_filters_and_hidden_units_may_differ(n_hidden, n_filters):
    model = ComplexCellModel(n_hidden, n_filters=n_filters, n_updates=0).fit(X)
    assert model.V_.any(axis=0).all() and model.V_.any(axis=1).all()
    assert model.set_params(n_updates=5).fit(X).transform(X).shape == (4, n_filters)


@pytest.mark.parametrize(("threshold", "state"), [(50, "off"), (-1, "on")])
def test_a_threshold_must_leave_something_to_learn(Model, refused, threshold, state):
    x = np.tile(16 * X, (6, 1))
    for method in ("fit", "partial_fit"):
        with refused(f"leaves every pixel {state}. The values run from 0 to 16"):
            getattr(Model(threshold=threshold), method)(x)
    model = Model(3, n_updates=1, threshold=8).partial_fit(0 * x[:1]).partial_fit(x)
    assert model.transform(0 * x[:1]).shape == (1, 3), "a blank row is no mistake"


def test_codes_use_grey_values_and_scores_need_bits(Model, name, refused):
    p = reference.random_parameters(name, 4, 3, 5)
    model, grey = Model.from_arrays(**p), np.random.default_rng(0).random((6, 4))
    assert_allclose(model.transform(grey, "hidden"), reference.hidden_means(p, grey))
    assert_allclose(
        expit(model.hidden_log_odds(9 * grey - 3)),
        reference.hidden_means(p, 9 * grey - 3),
        atol=1e-15,
    )
    for method in ("free_energy", "score_samples", "log_likelihood", "sample", "restore"):
        with refused(f"{method} needs bits"):
            getattr(model, method)(grey)


def test_training_on_grey_values_learns_their_bits(Model):
    grey = np.tile([0.1, 0.5, 0.8, 1 + 1e-15], (50, 1))
    samples = Model(2, n_updates=1500, random_state=0).fit(grey).sample(20_000)
    assert_allclose(samples.mean(axis=0), grey[0], atol=0.02)


def test_types_of_results(Model):
    model = Model(3, n_updates=2).fit(X)
    for dtype, expected in (("f4", "f4"), ("f8", "f8"), ("u1", "f8"), (bool, "f8")):
        for method in (model.transform, model.free_energy, model.log_likelihood, model.restore):
            assert method(X.astype(dtype)).dtype == expected
        assert set((2 * model.sample(X.astype(dtype)) - 1).ravel()) <= {-1, 1}
    assert (2 * model.sample(50) - 1).min() == -1


def test_draws_follow_the_models_seed_or_else_numpys(Model):
    def results(global_seed, random_state):
        np.random.seed(global_seed)  # noqa: NPY002
        model = Model(3, n_updates=2, random_state=random_state).fit(X)
        return [
            model.filters_,
            model.sample(50),
            model.sample(np.tile(X, (9, 1)), 3),
            model.restore(X, 0.3),
        ]

    for pair, is_same in (
        ([(1, None), (1, None)], True),
        ([(1, 7), (2, 7)], True),
        ([(1, None), (2, None)], False),
    ):
        assert (
            list(map(np.array_equal, *(results(*run) for run in pair), strict=True))
            == [is_same] * 4
        )
