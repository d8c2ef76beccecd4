import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import average_precision_score
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.neighbors import KNeighborsClassifier

from complexcell.data.dataset import Dataset
from complexcell.evaluation.retrieval import majority_votes, retrieve, scored_rows


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.integers(0, 999), st.booleans())
def test_average_precision_is_scikit_learns(seed, has_ties):
    rng = np.random.default_rng(seed)
    codes = rng.integers(2, size=(40, 4)) if has_ties else rng.normal(size=(40, 4))
    labels = np.r_[rng.integers(3, size=37), 0, 1, 2]
    scores = retrieve(codes[:8], labels[:8], codes[8:], labels[8:])
    cosines = cosine_similarity(codes[:8], codes[8:]).round(9)
    expected = map(average_precision_score, labels[:8, None] == labels[8:], cosines, strict=True)
    assert_allclose(scores.average_precision, list(expected))
    assert scores.recall[-1] == pytest.approx(1)


@pytest.mark.parametrize("width", [6, 10, 14, 50])
def test_codes_of_minus_one_and_one_tie_exactly(width):
    rng = np.random.default_rng(0)
    codes, labels = rng.choice([-1, 1], (300, width)), rng.integers(3, size=300)
    scores = retrieve(codes[:20], labels[:20], codes, labels)
    expected = map(
        average_precision_score, labels[:20, None] == labels, codes[:20] @ codes.T, strict=True
    )
    assert_allclose(scores.average_precision, list(expected))


def test_curves_and_neighbours_against_a_full_sort():
    rng = np.random.default_rng(0)
    queries, database = rng.normal(size=(30, 5)), rng.normal(size=(80, 5))
    query_labels, labels = rng.integers(2, size=30), rng.integers(2, size=80)
    scores = retrieve(queries, query_labels, database, labels, max_k=7)

    order = np.argsort(-cosine_similarity(queries, database))
    hits = (labels[order] == query_labels[:, None]).cumsum(axis=1)
    assert_allclose(scores.precision, hits.mean(0) / np.arange(1, 81))
    assert_allclose(scores.recall, (hits / hits[:, -1:]).mean(0))
    for k in (1, 3, 7):
        predicted = KNeighborsClassifier(k, metric="cosine").fit(database, labels).predict(queries)
        assert_array_equal(scores.knn_correct[:, k - 1], predicted == query_labels)


def test_a_code_that_says_nothing_scores_chance():
    labels = np.repeat([0, 1, 2, 3], 5)
    scores = retrieve(np.zeros((1, 2)), labels[:1], np.zeros((20, 2)), labels)
    assert_allclose(scores.precision, 0.25)
    assert_allclose(scores.average_precision, 0.25)


def test_a_tied_vote_goes_to_the_nearest():
    assert majority_votes(np.array([[5, 2, 2, 5, 1]])).tolist() == [[5, 5, 2, 5, 5]]


@pytest.mark.slow
def test_memory_does_not_grow_with_queries_times_database():
    codes, labels = np.random.default_rng(0).normal(size=(8000, 3)), np.arange(8000) % 10
    tracemalloc.start()
    retrieve(codes, labels, codes, labels)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8000**2 * 4 / 2


def test_a_class_that_the_database_lacks(refused):
    with refused("no item of class 7"):
        retrieve(np.eye(2), np.array([1, 7]), np.eye(2), np.array([1, 1]))


def test_a_large_dataset_is_scored_on_a_sample_of_every_class():
    x, y = np.broadcast_to(np.uint8(0), (200_000, 2_000)), np.arange(200_000) % 10
    train, test = scored_rows(Dataset(x, y, x, y))
    assert 8 * x[0].size * len(train) < 2**30 and len(test) == 10_000
    assert np.bincount(y[train]).min() > 0.09 * len(train)
    assert scored_rows(Dataset(x[:60_000, :784], y, x[:10_000], y)) == (slice(None),) * 2
