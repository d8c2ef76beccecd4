"""The verdicts, on made-up results in which each claim is true, false or too close to call."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_1samp

from complexcell.study import claims
from complexcell.study.intervals import interval
from complexcell.study.measurements import Measurements
from complexcell.study.verdicts import claims_table, evidence_table
from tools.tune import BASE_RATES
from workflow.support.protocol import SETTINGS

METHODS = ["ccm", "ccm_pretrained", "ccm_more_cd1", "scm", "scm_pretrained", "scm_finetuned", "pca"]
SWINGS = np.array([-1, 1, -1, 1, 0.01])  # between seeds


def made_up(truths):
    """A seed agrees with every claim at +1, and contradicts every one at -1."""
    rng, n = np.random.default_rng(0), 60

    def around(level, *shape):
        return level + rng.normal(0, 0.001, (n, *shape))

    def retrieval(method, truth):
        lead = 0.2 * truth * (method == "ccm")
        return SimpleNamespace(
            average_precision=around(0.5 + lead - 0.2 * truth * (method == "scm_finetuned")),
            grid_precision=around(0.5 + lead - 0.05 * (1 - truth) * (method == "pca"), 19),
            is_hit=around(0.5 - lead, 5),
            knn_correct=around(0.5 + lead * np.array([-1, 0, 0, 1, 0]), 5),
        )

    def measures(method, truth):
        is_ccm = method == "ccm"
        return {
            "shape": np.where(rng.random(n) < 0.5 + 0.5 * truth, "gabor" if is_ccm else "spot", ""),
            "is_recognised": around(0.5 + 0.3 * truth),
            "has_changed_class": around(0.5 + 0.3 * truth),
            "n_components": around(2 - truth * is_ccm),
            "n_isolated": around(2 - truth * is_ccm),
            "log_likelihood": around(-50),
            "held_out": np.r_[np.full(9, -20), -20 + 0.2 * (1 - truth)],
        }

    gain = 0.005 - 0.1 * np.resize(truths, n)
    sweep = np.array([np.full(n, 0.5), 0.5 + gain])
    return Measurements(
        {method: [retrieval(method, truth) for truth in truths] for method in METHODS},
        {method: [measures(method, truth) for truth in truths] for method in METHODS},
        {"sizes": np.array([29, 40]), "given": 29, "validation": sweep, "test": sweep},
    )


@pytest.mark.parametrize(
    ("truths", "verdict"),
    [(np.ones(5), "holds"), (-np.ones(5), "fails"), (SWINGS, "inconclusive")],
)
def test_every_claim_can_get_every_verdict(truths, verdict):
    found = made_up(truths)
    table = claims_table(evidence_table({key: test(found) for key, test in claims.CLAIMS.items()}))
    assert len(table) == 11
    assert dict(table[["claim", "verdict"]].values) == dict.fromkeys(claims.CLAIMS, verdict)


def test_a_verdict_that_differs_depends_on_the_settings():
    chosen, other = made_up(np.ones(5)), made_up(np.ones(5))
    for run in other.measures["scm"]:
        run["n_isolated"] -= 5
        del run["log_likelihood"]
    tests = ({key: test(found) for key, test in claims.CLAIMS.items()} for found in (chosen, other))
    table = claims_table(evidence_table(*tests)).set_index("claim").filter(like="verdict")
    assert table.loc["strokes"].tolist() == ["depends on the settings", "holds", "fails"]
    assert (table.drop("strokes") == "holds").all(axis=None) and len(table) == 11


def test_without_fine_tuning_its_claim_is_left_open():
    found = made_up(np.ones(5))
    found.retrievals["ccm_pretrained"] = found.retrievals["ccm"]
    assert [test.verdict for test in claims.finetuning(found)] == ["inconclusive"]


def test_one_failed_test_fails_its_claim():
    found = made_up(np.ones(5))
    for run in found.measures["scm"]:
        run["n_isolated"] -= 5
    row = claims_table(evidence_table({"strokes": claims.strokes(found)})).iloc[0]
    assert (row["verdict"], row["statistic"]) == (
        "fails",
        "Isolated pixels a sample, SCM minus CCM",
    )


def test_over_items_alone_the_interval_is_nearly_students():
    values = np.random.default_rng(0).normal(size=200)
    expected = ttest_1samp(values, 0).confidence_interval()
    assert interval([values], has_seed=False)[1:] == pytest.approx(expected, abs=0.015)


def test_over_seeds_alone_the_interval_is_students():
    values = np.random.default_rng(0).normal(size=5)
    assert interval(values[:, None])[1:] == pytest.approx(
        ttest_1samp(values, 0).confidence_interval()
    )
    assert interval(values[:1, None])[1:] == (-np.inf, np.inf)


@pytest.mark.parametrize("seed_spread", [0, 0.3])
def test_intervals_cover_the_truth(seed_spread):
    rng = np.random.default_rng(0)
    found = [
        interval(rng.normal(0, seed_spread, (5, 1)) + rng.normal(size=50)) for _ in range(1000)
    ]
    assert 0.92 < np.mean([low < 0 < high for _, low, high in found]) < 0.98


def test_the_papers_settings_are_those_that_the_tuning_chose(root, name):
    runs = pd.read_csv(root / "results/reference/tuning.csv")
    runs = runs[(runs["model"] == name) & runs["finetune_rate_factor"].isna()]
    (run,) = runs[runs["chosen"]].to_dict("records")
    tuned = {key: run["rate_scale"] * rate for key, rate in BASE_RATES[name].items()}
    tuned |= {key: run[key] for key in ("weight_decay", "final_rate_factor")}
    settings = SETTINGS[name].get_paper_values()
    assert {key: settings[key] for key in tuned} == pytest.approx(tuned)
