import numpy as np
import pandas as pd
import pytest
import yaml
from support.workflows import Workflow

from complexcell import load
from complexcell.data.dataset import Dataset
from complexcell.evaluation.tuning import best_settings, choose


def test_the_best_lower_estimate_wins(caplog):
    columns = ["model", "n_hidden", "weight_decay", "log_likelihood", "lower"]
    rows = [
        ("scm", 8, None, -5, -5),
        ("scm", 9, 0.1, -1, -9),
        ("ccm", 8, 0.1, -4, -4),
        ("ccm", 9, 0.1, -3, -3),
    ]
    best = best_settings(choose(pd.DataFrame(rows, columns=columns)))
    assert yaml.safe_load(yaml.safe_dump(best)) == {
        "scm": {"n_hidden": 8, "weight_decay": None},
        "ccm": {"n_hidden": 9, "weight_decay": 0.1},
    }
    assert caplog.messages == [
        "The CCM's best n_hidden is the largest that was tried. Try larger ones too."
    ]


@pytest.mark.slow
@pytest.mark.longest
def test_tuning_finds_the_size_and_never_sees_the_test_set(tmp_path):
    rng = np.random.default_rng(0)
    x = rng.integers(2, size=(600, 4)).repeat(3, axis=1) ^ (rng.random((600, 12)) < 0.05)
    config = {
        "data": {"source": "mine.npz", "per_class": "all"},
        "tuning": {"models": ["scm"], "n_hidden": [1, 8], "weight_decay": [0.001]},
    }
    workflow, tables = Workflow(tmp_path), []
    for x_test in (x[500:], rng.integers(2, size=(100, 12))):
        np.savez(tmp_path / "mine.npz", x_train=x[:500], x_test=x_test)
        workflow.run("tune", "results/quick/models/scm.npz", config=config)
        tables.append(pd.read_csv(workflow.results / "tables/tuning.csv"))
        tables[-1]["weights"] = load(workflow.results / "models/scm.npz").W_.sum()
    assert tables[0].equals(tables[1])

    validation = Dataset.load(workflow.results / "data/validation.npz").x_test
    winner = load(workflow.results / "tuning/8_0.001/models/scm.npz")
    assert tables[0]["lower"].max() == pytest.approx(winner.log_likelihood(validation).mean(), 1e-4)
    best = yaml.safe_load((workflow.results / "tuning/best.yaml").read_text())
    assert best == {"scm": {"n_hidden": 8, "weight_decay": 0.001}} and winner.recipe == "auto"
    assert workflow.stale("tune", "figure4", config=config | best, first=True) == {"train_scm"}
