"""Frames of categories, numbers and gaps."""

import pickle
import warnings
from copy import copy
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal
from scipy.stats import ks_2samp
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler

from complexcell import ComplexCellModel, Imputer, SimpleCellModel, load
from complexcell.encoding.columns import infer_column
from complexcell.registry import get_estimator_class

# These fits are too short to be good, and are not judged on that.
briefly = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def people(n_rows=600, seed=0):
    """All the columns follow `party`."""
    rng = np.random.default_rng(seed)
    party = rng.choice(3, n_rows, p=[0.5, 0.3, 0.2])
    return pd.DataFrame(
        {
            "party": np.array(["red", "green", "blue"])[party],
            "votes": (party == 0) ^ (rng.random(n_rows) < 0.05),
            "answer": party * 2 + rng.integers(2, size=n_rows),
            "income": (party * 100 + rng.normal(0, 15, n_rows)).round(1),
            "joined": pd.Timestamp("2020-01-01")
            + pd.to_timedelta(party * 300 + rng.integers(200, size=n_rows), "D"),
            "size": pd.Categorical.from_codes(party, ["S", "M", "L", "XL"], ordered=True),
            "site": "north",
            "notes": np.nan,
        }
    ).set_axis(pd.RangeIndex(n_rows) * 7 + 1)


PEOPLE = people()
HOLED = PEOPLE.astype({"votes": "boolean", "answer": "Int64"})
HOLED = HOLED.mask(np.random.default_rng(1).random(PEOPLE.shape) < 0.2)


@pytest.fixture(scope="module", params=["scm", "ccm"])
def model(request):
    return get_estimator_class(request.param)(16, n_updates=1400, random_state=0).fit(HOLED)


def test_imputing_fills_the_gaps_and_keeps_all_else(model):
    filled = model.impute(HOLED)
    assert_frame_equal(filled.mask(HOLED.isna()), HOLED)
    assert filled.drop(columns="notes").notna().all(axis=None)
    gaps = HOLED.isna()
    assert (filled["party"] == PEOPLE["party"])[gaps["party"]].mean() > 0.95
    assert (
        abs(filled["income"] - PEOPLE["income"])[gaps["income"]].mean() < 25
    )  # the median's is 65
    assert abs(filled["joined"] - PEOPLE["joined"])[gaps["joined"]].mean().days < 90


def test_draws_differ_and_follow_their_seed(model):
    first, again, other = (model.impute(HOLED[:99], True, seed) for seed in (1, 1, 2))
    assert first.equals(again) and not first.equals(other)
    assert_frame_equal(first.mask(HOLED[:99].isna()), HOLED[:99])


def test_samples_are_frames_like_the_data(model):
    samples = model.sample(2000)
    assert samples.dtypes.equals(HOLED.dtypes)
    shares = samples["party"].value_counts(normalize=True) - PEOPLE["party"].value_counts(
        normalize=True
    )
    assert abs(shares).max() < 0.04
    assert samples["income"].between(*HOLED["income"].agg(["min", "max"])).all()
    assert samples["income"].nunique() > 300 and samples["income"].equals(
        samples["income"].round(1)
    )
    assert (samples["joined"] == samples["joined"].dt.normalize()).all()


def test_conditional_samples(model, refused):
    samples = model.sample(300, given={"party": "blue", "income": 201.25})
    assert (samples["party"] == "blue").all() and (samples["income"] == 201.25).all()
    assert (samples["answer"] >= 4).mean() > 0.85
    with refused("given names the column 'parti'"):
        model.sample(1, given={"parti": "red"})
    for handle_unknown in ("error", "ignore"):
        with refused("Column 'party' of given holds 'pink'"):
            copy(model).set_params(handle_unknown=handle_unknown).sample(1, given={"party": "pink"})
    with refused(r"given\['party'\] must be one value"):
        model.sample(1, given={"party": None})


def test_the_likelihood_is_that_of_the_known_cells(model):
    blank = HOLED.iloc[[0] * 4].mask(np.ones((4, 8), bool))
    parties = blank.assign(party=["red", "green", "blue", None])
    rows = pd.concat([parties.assign(answer=answer) for answer in range(6)])
    *each, nothing = np.exp(model.log_likelihood(rows)).reshape(6, 4).sum(axis=0)
    assert (sum(each), nothing) == pytest.approx((1, 1), abs=0.1)
    assert_allclose(each, [0.5, 0.3, 0.2], atol=0.07)
    assert np.isfinite(model.log_likelihood(HOLED[:1].assign(size="XL", income=1e9))).all()


def test_a_new_category_is_named_or_is_a_gap(model, refused):
    new = HOLED[:3].assign(party="pink")
    with refused("Column 'party' of X holds 'pink'.*handle_unknown"):
        model.transform(new)
    lenient = pickle.loads(pickle.dumps(model)).set_params(handle_unknown="ignore")
    assert_array_equal(lenient.transform(new), model.transform(new.assign(party=None)))
    assert (lenient.impute(new)["party"] == "pink").all()


def test_the_file_holds_the_columns(model, tmp_path):
    model.save(tmp_path / "model")
    loaded = load(tmp_path / "model")
    assert_frame_equal(loaded.sample(50), model.sample(50))
    assert_frame_equal(loaded.impute(HOLED[:50]), model.impute(HOLED[:50]))
    assert loaded.unit_names_[:4] == [
        "party = blue",
        "party = green",
        "party = red",
        "votes = True",
    ]


@briefly
@pytest.mark.parametrize(
    "values",
    [
        pd.cut(np.arange(60) % 7, 3),
        pd.Series([1, "one", 2.5] * 20),
        pd.date_range("2020-03-01", periods=60, freq="13h", tz="Europe/Paris"),
        pd.to_datetime(["2020-01-01", "2021-06-01"] * 30).as_unit("s"),
        pd.to_timedelta(np.arange(60), "min"),
        pd.period_range("2020-01", periods=3, freq="M").repeat(20),
        np.arange(60, dtype="u1"),
        np.linspace(-1, 1, 60, dtype="f4"),
        np.array([2**62 + 1, 2**62 + 2] * 30),
        2**62 + 1 + np.arange(60) * 10**6,
        pd.array(np.arange(60) * 500, "Int64"),
        pd.date_range("2020-03-01", periods=60).date,
        pd.to_datetime([*pd.date_range("2020-03-01", periods=59).astype(str), "9999-12-31"]),
        [Decimal(cents) / 100 for cents in range(60)],
        10.0 ** -np.arange(100, 160),
    ],
)
def test_each_type_comes_back_as_it_was(values, tmp_path):
    frame = pd.DataFrame({7: values, "b": list("xy") * 30})
    SimpleCellModel(2, n_updates=1, random_state=0).fit(frame).save(tmp_path / "model")
    samples = load(tmp_path / "model").sample(200)
    assert samples.dtypes.equals(frame.dtypes)
    if frame[7].nunique() <= 20:
        assert set(samples[7]) == set(frame[7])
    else:
        assert set(samples[7]) <= set(frame[7]) and samples[7].nunique() > 40


def test_a_common_value_has_a_bin_to_itself():
    gains = pd.Series(np.r_[np.zeros(900), np.arange(1.0, 101)])
    states = infer_column(gains).encode(gains)
    assert np.bincount(states).tolist() == [900] + [10] * 10


@briefly
def test_which_columns_are_categories(refused):
    def n_units(X, **options):
        return len(SimpleCellModel(2, n_updates=0, **options).fit(X).alpha_)

    numbers = np.c_[np.arange(300) % 30, np.arange(300) % 3]
    assert n_units(pd.DataFrame(numbers)) == 10 + 3
    assert n_units(numbers, categorical_features="all") == 30 + 3
    assert n_units(pd.DataFrame(numbers, columns=["a", "b"]), categorical_features=["a"]) == 30 + 3
    assert n_units(numbers, categorical_features=[False, True]) == 10 + 3
    assert n_units(pd.DataFrame(numbers / 30)) == 10 + 3, "a frame holds numbers"
    assert n_units(numbers / 30) == 2, "an array holds probabilities"
    assert n_units([["a", 1], ["b", np.nan], ["c", 2]]) == 3 + 1
    with refused("threshold.*data frame.*categorical_features"):
        n_units(numbers)


@briefly
def test_awkward_columns(refused):
    model, x = SimpleCellModel(2, n_updates=1, random_state=0), people(2000)
    with refused("Column 'name' looks like ids"):
        model.fit(x.assign(name=[f"person {i}" for i in x.index]))
    with refused("Column 'income' holds inf"):
        model.fit(x.assign(income=np.inf))
    with refused("nothing to learn"):
        model.fit(x[["site"]])
    towns = pd.DataFrame({"town": [f"town {i % 250}" for i in range(2000)]})
    with pytest.warns(UserWarning, match="'town' has 250 categories.* pooled"):
        model.fit(towns)
    assert np.exp(model.log_likelihood(towns[:250])).sum() == pytest.approx(1)
    assert model.sample(5000)["town"].nunique() == 250


@briefly
def test_every_kind_of_gap_is_alike(Model):
    bits = np.random.default_rng(0).integers(2, size=(40, 5))
    mask = np.eye(40, 5, dtype=bool)
    forms = np.where(mask, np.nan, bits), np.ma.array(bits, mask=mask), np.where(mask, None, bits)
    forms += (pd.DataFrame(bits).astype("boolean").mask(mask),)
    models = [Model(3, n_updates=20, random_state=0).fit(x) for x in forms]
    for model, x in zip(models, forms, strict=True):
        assert_array_equal(model.filters_, models[0].filters_)
        assert_array_equal(np.asarray(model.impute(x), float), models[0].impute(forms[0]))
    assert not np.allclose(
        models[0].filters_, Model(3, n_updates=20, random_state=0).fit(bits * ~mask).filters_
    )


@pytest.mark.parametrize("scale", [1, 0.37])
def test_rows_count_by_their_weights(scale):
    weights = scale * np.where(PEOPLE["party"] == "blue", 4, 1)
    frame = PEOPLE[["party", "answer"]]
    model = SimpleCellModel(8, n_updates=1000, random_state=0).fit(frame, sample_weight=weights)
    expected = np.average(PEOPLE["party"] == "blue", weights=weights)
    assert (model.sample(4000)["party"] == "blue").mean() == pytest.approx(expected, abs=0.03)


def test_couplings_find_the_direct_ties():
    """In a chain, the ends are correlated only by way of the middle."""
    rng, columns = np.random.default_rng(0), [np.random.default_rng(1).integers(3, size=3000)]
    for _ in range(4):
        columns.append(np.where(rng.random(3000) < 0.6, columns[-1], rng.integers(3, size=3000)))
    model = ComplexCellModel(16, n_updates=1400, random_state=0).fit(
        pd.DataFrame(np.transpose(columns))
    )
    strengths = model.couplings()
    assert_array_equal(strengths, strengths.T)
    assert not strengths.diagonal().any()
    assert strengths.diagonal(1).min() > np.triu(strengths, 2).max() + 0.2


def test_the_imputer_in_a_pipeline():
    x, y = HOLED[["answer", "income"]].to_numpy(float, na_value=np.nan), PEOPLE["party"]
    imputer = Imputer(SimpleCellModel(8, n_updates=1000), random_state=0)
    pipeline = make_pipeline(imputer, RandomForestClassifier(9, random_state=0)).fit(
        x[:400], y[:400]
    )
    assert pipeline.score(x[400:], y[400:]) > 0.9
    assert np.isfinite(imputer.transform(x)).all()


def test_imputed_and_sampled_values_were_observed(model):
    for table in model.impute(HOLED), model.impute(HOLED[:99], True), model.sample(500):
        for name in ("income", "joined", "answer"):
            assert table[name].isin(HOLED[name].dropna()).all()


@pytest.mark.parametrize("method", ["log_likelihood", "score_samples"])
def test_the_score_of_a_row_does_not_depend_on_the_other_rows(model, method):
    rows = HOLED[:12].mask(np.random.default_rng(2).random((12, 8)) < 0.7)
    expected = (score := getattr(model, method))(rows)
    assert_allclose(score(rows[::-1])[::-1], expected, 1e-9)
    assert_allclose([score(rows.iloc[[i]])[0] for i in range(12)], expected, 1e-9)


def test_a_subsample_of_many_values_keeps_their_distribution():
    rng = np.random.default_rng(0)
    values = pd.Series(rng.lognormal(size=50_000))
    column = infer_column(values)
    draws = column.draw_values(column.encode(values), rng)
    assert 2000 < draws.nunique() <= 2560 and draws.isin(values).all()
    assert ks_2samp(draws, values).statistic < 0.005
    assert (column.encode(draws) == column.encode(values)).all()


@briefly
def test_weights_count_as_copies_in_categories_and_bins():
    weights = np.where(PEOPLE["party"] == "red", 0, 1 + 5 * (PEOPLE["answer"] == 5))
    model = SimpleCellModel(2, n_updates=0)
    expected = model.fit(PEOPLE.loc[PEOPLE.index.repeat(weights)]).unit_names_
    assert "party = red" not in expected
    for scale in (1, 0.37):
        assert model.fit(PEOPLE, sample_weight=scale * weights).unit_names_ == expected


def test_partial_fit_warns_about_numbers_outside_its_bins():
    by_income = PEOPLE.sort_values("income")[["income"]]
    model = SimpleCellModel(2, random_state=0).partial_fit(by_income[:200:2])
    with warnings.catch_warnings(action="error"):
        model.partial_fit(by_income[1:200:2])
    with pytest.warns(UserWarning, match="'income' has 100 values far outside the range"):
        model.partial_fit(by_income[-100:])


def test_the_imputer_treats_scaled_numbers_as_numbers():
    x = HOLED[["answer", "income"]].to_numpy(float, na_value=np.nan)
    imputer = Imputer(SimpleCellModel(8, n_updates=1000), random_state=0)
    scaled = make_pipeline(MinMaxScaler(), imputer).fit_transform(x)
    expected = MinMaxScaler().fit(x).transform(imputer.fit_transform(x))
    assert_allclose(scaled, expected)


@briefly
def test_repeated_draws_of_the_imputer_differ_and_follow_its_seed():
    imputer = Imputer(SimpleCellModel(2, n_updates=1), sample_posterior=True, random_state=0)
    first, second = imputer.fit(HOLED).transform(HOLED[:50]), imputer.transform(HOLED[:50])
    assert not first.equals(second)
    assert_frame_equal(imputer.fit(HOLED).transform(HOLED[:50]), first)
