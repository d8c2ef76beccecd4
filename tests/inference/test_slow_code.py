import tracemalloc
from unittest.mock import Mock

import numpy as np
import pytest
from numpy.testing import assert_allclose

from complexcell import ComplexCellModel, SimpleCellModel
from complexcell.evaluation.retrieval import retrieve
from complexcell.inference.slow_code import SlowCode


def test_it_finds_the_direction_that_does_not_change():
    rng = np.random.default_rng(0)
    before, after = rng.normal(size=(2, 5000, 3))
    after[:, 1] = before[:, 1]
    mixing = rng.normal(size=(3, 3))
    slow_part = SlowCode.fit([(before @ mixing, after @ mixing)]).encode(before @ mixing)[:, :3]
    assert abs(np.corrcoef(slow_part[:, 0], np.sign(before[:, 1]))[0, 1]) > 0.97


@pytest.mark.slow
def test_it_retrieves_digits_better_and_is_never_stale(digits, refused):
    data = digits.validation()
    model = ComplexCellModel(
        recipe="paper", n_finetune_updates=2000, code="slow", random_state=0
    ).fit(data.x_train)
    slow, paper = (
        retrieve(
            model.transform(data.x_test, code),
            data.y_test,
            model.transform(data.x_train, code),
            data.y_train,
        )
        for code in (None, "paper")
    )
    assert np.mean(slow.average_precision - paper.average_precision) > 0.02
    with refused("fit_code"):
        model.partial_fit(data.x_train[:100]).transform(data.x_test)


def test_blocks_give_the_code_of_the_whole():
    before, after = np.random.default_rng(0).normal(50, 1, size=(2, 900, 4))
    whole = SlowCode.fit([(before, before + after / 9)])
    parts = SlowCode.fit(zip(np.split(before, 3), np.split(before + after / 9, 3), strict=True))
    assert_allclose([parts.mean, parts.scale], [before.mean(axis=0), before.std(axis=0)])
    assert_allclose(abs(parts.projection), abs(whole.projection), atol=1e-9)


def test_its_memory_is_far_below_that_of_every_chains_responses():
    x = np.random.default_rng(0).random((50, 10)) < 0.5
    model = SimpleCellModel(100, recipe="paper", n_updates=1, code="slow").fit(x)
    tracemalloc.start()
    model.fit_code(x)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 16_000 * 200 * 8


def test_running_out_of_memory_keeps_the_trained_model(monkeypatch):
    monkeypatch.setattr(SlowCode, "fit", Mock(side_effect=MemoryError))
    with pytest.warns(RuntimeWarning, match="slow code does not fit"):
        assert SimpleCellModel(2, n_updates=3, code="slow").fit(np.eye(3)).n_updates_ == 3
