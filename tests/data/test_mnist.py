import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from complexcell.data.dataset import Dataset, draw
from complexcell.data.images import mnist
from complexcell.data.preprocessing import Preprocessing
from complexcell.evaluation.baselines import pca_codes
from complexcell.evaluation.retrieval import retrieve


@pytest.fixture(scope="module")
def everything(test_data):
    return mnist.read_directory(test_data / "mnist")


def test_known_answers_on_the_first_digits(everything):
    def first(labels):
        return np.concatenate([np.flatnonzero(labels == label)[:500] for label in range(10)])

    data = everything.select(first(everything.y_train), first(everything.y_test))
    data = Preprocessing(size=14, threshold=50).apply_to_dataset(data)
    assert (data.x_train.sum(), data.x_test.sum()) == (198_476, 190_839)
    database, queries = pca_codes(data.x_train, data.x_test, 29)
    scores = retrieve(queries, data.y_test, database, data.y_train)
    assert scores.average_precision.mean() == pytest.approx(0.4541, abs=5e-5)
    assert scores.knn_correct[:, 0].mean() == pytest.approx(0.907, abs=5e-4)


@pytest.mark.parametrize("per_class", [3, 500])
def test_the_bundle_is_the_real_draw(test_data, bundle, tmp_path, per_class):
    real = mnist.draw_mnist(test_data / "mnist", bundle, per_class, seed=0)
    for ours, theirs in zip(mnist.draw_mnist(tmp_path, bundle, per_class, 0), real, strict=True):
        assert_array_equal(ours, theirs, strict=True)
    assert bundle.stat().st_size < 2e6


def test_more_digits_than_exist(everything, refused):
    assert len(draw(everything, mnist.SMALLEST_CLASS, 0).y_test) == 8920
    with refused("test set has only 892 items of class 5"):
        draw(everything, 893, 0)


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(st.integers(3, 9), min_size=2, max_size=5), st.integers(1, 3), st.integers(0, 99))
def test_a_draw_is_balanced_and_keeps_each_label(counts, per_class, seed):
    labels = np.repeat(np.arange(len(counts)), counts)
    rows = np.arange(len(labels))
    drawn = draw(Dataset(rows, labels, rows, labels), per_class, seed)
    assert_array_equal(labels[drawn.x_train], drawn.y_train)
    assert len(set(drawn.x_test)) == len(drawn.x_test)
    assert np.bincount(drawn.y_test).tolist() == [per_class] * len(counts)
