"""Made-up units, filters and samples, whose kind is known."""

import numpy as np
import pytest

from complexcell.evaluation.filter_shapes import filter_shapes
from complexcell.evaluation.probe import probe
from complexcell.evaluation.sample_quality import sample_quality
from complexcell.gabor import quadrature_pair

PAIR = quadrature_pair(14, np.radians(40), 0.25, 2)


def test_the_probe_tells_squaring_from_pooling():
    def log_odds(images):
        even, odd = (images @ PAIR).T
        drives = [even, even**2 / 4, (even**2 + odd**2) / 4, 0 * even, 9 * even**2 + odd**2]
        return np.transpose(drives) - 3

    units = probe(log_odds, np.zeros(196), np.ones(196))
    assert units["kind"].tolist() == [
        "simple",
        "phase-sensitive",
        "complex",
        "unresponsive",
        "phase-sensitive",
    ]
    assert units["f1_f0"][1] < 0.01, "the ratio alone would call a squared linear unit complex"
    assert units.loc[:2, ["orientation", "frequency"]].values.tolist() == [[40, 0.25]] * 3


def test_filter_shapes():
    noise = np.random.default_rng(0).normal(0, 0.02, (4, 196))
    spot = np.exp(-((np.indices((14, 14)).T - [3, 9]) ** 2).sum(axis=2) / 4).ravel()
    shapes = filter_shapes(noise + np.vstack([np.roll(PAIR.T, 30, axis=1), 1 - spot, 0 * spot]))
    assert shapes["shape"].tolist() == ["gabor", "gabor", "spot", "other"]
    assert shapes["gabor_r2"][:3].min() > 0.85


@pytest.mark.slow
def test_sample_quality(digits):
    data, start = digits.select(slice(1500), slice(1000)), digits.x_test[1000:1200]
    same, other, scrambled = (
        sample_quality(start, end, data).mean()
        for end in (
            start,
            np.roll(start, 1, axis=0),
            np.random.default_rng(0).permuted(start, axis=0),
        )
    )
    assert same["is_recognised"] > 0.9 > 0.2 > scrambled["is_recognised"]
    assert same["has_changed_class"] == 0 and other["has_changed_class"] > 0.9

    drawn = np.eye(14, dtype=np.uint8)
    drawn[0, 5] = drawn[9, 2] = drawn[10, 2] = 1
    row = sample_quality(start[:1], drawn.reshape(1, -1), data).iloc[0]
    assert (row["n_components"], row["n_isolated"]) == (3, 1)
