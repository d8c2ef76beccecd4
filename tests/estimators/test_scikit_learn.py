import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn import config_context
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks
from support.marks import fits_a_poor_model

from complexcell import ComplexCellModel, Imputer, SimpleCellModel, load

X, Y = load_digits(return_X_y=True)


# The checks feed real numbers, which need a threshold. None is expected to fail.
@parametrize_with_checks(
    [Model(3, n_updates=10, threshold=0.5) for Model in (SimpleCellModel, ComplexCellModel)]
    + [Imputer(ComplexCellModel(3, n_updates=10, handle_unknown="ignore"))]
)
@fits_a_poor_model
@pytest.mark.filterwarnings("ignore:threshold is 0.5")  # some checks have only larger numbers
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


def test_a_grid_search_over_a_pipeline(Model):
    steps = Model(n_updates=1000, threshold=7, random_state=0), LogisticRegression(max_iter=500)
    grid = {f"{Model.__name__.lower()}__n_hidden": [1, 30]}
    search = GridSearchCV(make_pipeline(*steps), grid, cv=2).fit(X[:600], Y[:600])
    assert list(search.best_params_.values()) == [30]
    assert search.best_score_ > 0.7


@pytest.mark.parametrize(
    "kind", [sparse.coo_array, pd.DataFrame, np.asfortranarray, np.ndarray.tolist]
)
@fits_a_poor_model
def test_every_kind_of_input_gives_the_same_model(Model, kind):
    plain = Model(n_updates=20, random_state=0).fit(X > 7)
    other = Model(n_updates=20, random_state=0, threshold=7).fit(kind(X))
    assert_array_equal(other.transform(kind(X)), plain.transform(X > 7))


@pytest.mark.parametrize(("code", "width"), [("paper", 4), ("hidden", 4), ("slow", 16)])
def test_names_and_codes_survive_saving(Model, tmp_path, code, width):
    frame = pd.DataFrame(X[:30]).add_prefix("p")
    model = Model(4, n_updates=50, threshold=7, code=code).fit(frame)
    model.save(tmp_path / "model")
    for copy in (load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        codes = copy.set_output(transform="pandas").transform(frame)
        assert codes.columns.tolist() == [f"{Model.__name__.lower()}{i}" for i in range(width)]
        assert_array_equal(codes, model.transform(frame))
        with pytest.raises(ValueError, match="feature names"):
            copy.transform(frame.iloc[:, ::-1])


@pytest.mark.parametrize("persistent", [False, True])
def test_partial_fit_learns_like_fit(Model, persistent):
    settings = {"threshold": 7, "random_state": 0, "persistent": persistent, "final_rate_factor": 1}
    settings |= {"recipe": "paper", "learning_rate": 0.02 if Model is SimpleCellModel else 0.008}
    settings |= {"bias_rate": 0.04} | ({} if Model is SimpleCellModel else {"pooling_rate": 0.0008})
    untrained, whole = (Model(n_updates=n, **settings).fit(X).score(X[:200]) for n in (0, 1080))
    model = Model(**settings).partial_fit(X)
    for _ in range(59):
        for top in range(0, len(X), 600):
            model.partial_fit(X[top : top + 600])
    assert model.n_updates_ == 1080
    assert model.score(X[:200]) - untrained > 0.7 * (whole - untrained) > 1


def test_a_data_frame_of_another_code_has_that_codes_columns(Model):
    model = Model(4, n_updates=5, threshold=7).fit(X[:30]).fit_code(X[:30])
    codes = model.set_output(transform="pandas").transform(X[:30], code="slow")
    assert codes.columns.tolist() == [f"{Model.__name__.lower()}{i}" for i in range(16)]
    assert model.transform(X[:30]).shape == (30, 4)


@pytest.mark.parametrize("names", [range(64), range(100, 164), [f"p{i}" for i in range(64)]])
def test_columns_are_never_matched_by_position_against_their_names(Model, names, tmp_path):
    frame = pd.DataFrame(X[:30] > 7, columns=names)
    Model(4, n_updates=5).fit(frame).save(tmp_path / "model")
    model = load(tmp_path / "model")
    assert model.free_energy(frame).shape == (30,)
    for other in (frame.iloc[:, ::-1], frame.set_axis(range(1, 65), axis=1)):
        with pytest.raises(ValueError, match="feature names"):
            model.free_energy(other)


@pytest.mark.parametrize(("code", "width"), [("hidden", 4), ("slow", 16)])
def test_the_code_can_be_routed(Model, code, width):
    with config_context(enable_metadata_routing=True, transform_output="pandas"):
        model = Model(4, n_updates=5, threshold=7).set_transform_request(code=True)
        codes = make_pipeline(model).fit_transform(X[:30], code=code)
        assert codes.shape == (30, width) and codes.equals(model.transform(X[:30], code))
