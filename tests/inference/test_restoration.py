import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import reference

STATES = reference.all_states(5)
NONE, SOME = np.zeros(5, bool), np.array([0, 1, 1, 0, 1], bool)


@pytest.fixture
def p(name):
    return reference.random_parameters(name, 5, 3, 3, scale=0.7)


@pytest.mark.parametrize(("flip_rate", "missing"), [(0.2, NONE), (0, SOME), (0.1, SOME)])
def test_the_enumerated_posterior(Model, p, backend, flip_rate, missing):
    agrees = STATES[:, None] == STATES
    likelihood = np.where(agrees, 1 - flip_rate, flip_rate)[..., ~missing].prod(axis=-1)
    posterior = likelihood * reference.pixel_distribution(p)
    expected = posterior @ STATES / posterior.sum(axis=1, keepdims=True)

    model = Model.from_arrays(**p).set_params(backend=backend)
    means = model.restore(np.tile(STATES, (20, 1)), flip_rate, missing, 1000, random_state=0)
    assert_allclose(means.reshape(20, 32, 5).mean(axis=0), expected, atol=0.025)
    if not flip_rate:
        assert_array_equal(means[:32, ~missing], STATES[:, ~missing])


def test_both_devices_make_the_same_draws(any_cupy, Model, p):
    model, missing = Model(3, n_updates=0).fit(STATES), STATES[::-1]
    vars(model).update({f"{name}_": array for name, array in p.items()})
    gpu, cpu = (
        model.set_params(backend=b).restore(STATES[9:12], 0.2, missing[9:12], 5, 0)
        for b in ("cupy", "numpy")
    )
    assert_allclose(gpu, cpu, atol=1e-5)


@pytest.mark.parametrize("bad", [{"flip_rate": 10}, {"missing": [0, 1]}, {"missing": SOME * 3}])
def test_bad_damage_is_named(Model, p, refused, bad):
    with refused(f"^{next(iter(bad))}"):
        Model.from_arrays(**p).restore(STATES, **bad)


def test_whatever_lies_under_the_mask_is_ignored(Model, p):
    model = Model.from_arrays(**p).set_params(random_state=0)
    expected = model.restore(STATES, 0, SOME, 5)
    assert_array_equal(model.restore(np.where(SOME, 99, STATES), 0, SOME, 5), expected)
    assert_array_equal(model.restore(np.where(SOME, np.nan, STATES), n_steps=5), expected)
