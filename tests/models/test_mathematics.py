"""The models against enumeration and finite differences."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import logsumexp, softmax
from support import reference
from support.programs import bind_model, compute

from complexcell import ComplexCellModel, SimpleCellModel
from complexcell.backends.program import Statistic
from complexcell.models.rows import Rows

X = reference.all_states(5)


@pytest.fixture(params=range(3))
def p(request, name):
    return reference.random_parameters(name, 5, 3, 4, seed=request.param, scale=0.8)


def test_free_energy(Model, p):
    assert_allclose(Model.from_arrays(**p).free_energy(X), -reference.log_unnormalised(p, X))


def test_pseudo_likelihood(Model, p):
    log_p, expected = reference.log_unnormalised(p, X), 0
    for flip in np.eye(5):
        expected += log_p - logsumexp([log_p, reference.log_unnormalised(p, abs(X - flip))], 0)
    assert_allclose(Model.from_arrays(**p).score_samples(X), expected)


def test_hidden_conditional(Model, p, device):
    h = reference.hidden_states(p)
    expected = softmax(reference.minus_energy(p, X, h), axis=1) @ h
    model = bind_model(p, device)
    means = model.evaluate(model.model_class.hidden_means, Rows.from_array(X), precision=np.float32)
    assert_allclose(means, expected, atol=1e-5)


def test_every_device_scores_alike(Model, p, device):
    model, estimator = bind_model(p, device), Model.from_arrays(**p)
    assert_allclose(model.log_density(Rows.from_array(X)), -estimator.free_energy(X))
    assert_allclose(model.pseudo_log_likelihood(Rows.from_array(X)), estimator.score_samples(X))


def test_many_wide_rows_in_float32(Model, name):
    p = reference.random_parameters(name, 300, 70, 40, scale=0.1)
    x = (np.random.default_rng(0).random((900, 300)) < 0.3).astype(np.float32)
    model = Model.from_arrays(**{key: array.astype("f4") for key, array in p.items()})
    scores, hidden = model.score_samples(x), model.transform(x, "hidden")
    assert scores.dtype == hidden.dtype == np.float32
    assert_allclose(hidden, reference.hidden_means(p, x), atol=1e-4)
    for row in (0, 449, 899):
        gains = model.free_energy(x[[row]].astype(float)) - model.free_energy(
            abs(x[row] - np.eye(300))
        )
        assert scores[row] == pytest.approx(-np.logaddexp(0, gains).sum(), rel=1e-5)


def test_pixel_conditional_of_the_reference(p):
    """The kernels are held to the reference draw by draw, so this holds them to the energy."""
    for h in reference.hidden_states(p):
        hs = np.tile(h, (len(X), 1))
        for i in range(5):
            ends = [
                reference.minus_energy(p, np.where(np.eye(5)[i], v, X), h[None]) for v in (0, 1)
            ]
            on = softmax(np.hstack(ends), axis=1)[:, 1]
            for nudge, expected in ((-1e-9, 1), (1e-9, 0)):
                thresholds = 2 - 3 * X  # these keep the other pixels as they are
                thresholds[:, i] = on + nudge
                assert (reference.resample_pixels(p, X, hs, thresholds)[:, i] == expected).all()


def test_statistics_are_the_gradient(Model, p, device):
    x = X[3:20]
    expected = reference.numerical_gradient(lambda q: reference.log_unnormalised(q, x).sum(), p)
    assert bind_model(p, device).model_class.PARAMETERS.keys() == expected.keys()
    for key, gradient in expected.items():
        state, model = bind_model(p, device).load()

        def mean(program, x, nothing, model=model, key=key):
            statistic = model.statistics(program, x)[key]
            zeros = [m and (nothing if m is x else program.add(m, m, -1)) for m in statistic]
            return program.contrast(statistic, Statistic(*zeros))

        result = model.PARAMETERS[key].transpose_filters(
            compute(device, mean, x == 1, x == 2, state=state)
        )
        assert_allclose(len(x) * result, np.atleast_2d(gradient), rtol=1e-4, atol=1e-4)


def test_codes_worked_by_hand():
    scm = SimpleCellModel.from_arrays(W=[[1, -2], [3, 4]], alpha=[9, 9], beta=[9, 9])
    assert_allclose(scm.transform([[1, 1]]), [[-1, 7]])
    # u = (-1, 2), so the drive is 3 * 1 - 2 * 4, which gamma cancels: m = 1/2.
    ccm = ComplexCellModel.from_arrays(J=[[1, -2], [0, 2]], V=[[3], [-2]], alpha=[9, 9], gamma=[5])
    assert_allclose(ccm.transform([[1, 1]]), [[1.5, -2]])


def test_published_log_likelihood(test_data):
    """Salakhutdinov and Murray (2008) report -86.34, with log Z = 451.28."""
    arrays = dict(np.load(test_data / "rbm-cd25-500/model.npz"))
    x = arrays.pop("x_test")
    free_energy = SimpleCellModel.from_arrays(**arrays).free_energy(x)
    assert -free_energy.mean() - 451.28 == pytest.approx(-86.34, abs=0.02)
