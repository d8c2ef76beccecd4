import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.ndimage import median_filter

from complexcell.evaluation.denoising import BASELINES, damage, restore_by_baselines


def test_damage(digits):
    flipped, blocked = damage(digits.x_test, [0.1], block=6, seed=0)
    assert np.mean(flipped.x != digits.x_test) == pytest.approx(0.1, abs=0.002)
    assert set(blocked.missing.sum(axis=1)) == {36} and blocked.missing.any(axis=0).all()
    assert_array_equal(blocked.x, np.where(blocked.missing, 0, digits.x_test))


def test_the_median_filter_is_scipys(digits):
    flipped = damage(digits.x_test[:50], [0.1], 6, 0)[0]
    expected = median_filter(flipped.x.reshape(-1, 14, 14), (1, 3, 3), mode="nearest")
    assert_array_equal(next(BASELINES["median"](flipped, None)) > 0.5, expected.reshape(50, -1))


def test_every_baseline_beats_doing_nothing(digits):
    data = digits.select(slice(600), slice(100))
    restored = restore_by_baselines(data, [0.2], block=6, seed=0)
    errors = {name: (x != data.x_test).mean(axis=(1, 2)) for name, x in restored.items()}
    assert all((errors[name] < 0.9 * errors["nothing"]).all() for name in BASELINES)
