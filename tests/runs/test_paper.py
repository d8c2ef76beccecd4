import json

import numpy as np
import pandas as pd
import pytest
from support.workflows import TARGETS, Workflow, assert_same_arrays

from complexcell import ComplexCellModel, SimpleCellModel, load
from complexcell.data.dataset import Dataset
from complexcell.evaluation.retrieval import retrieve

CCM = {"train_ccm", "finetune_ccm", "score_ccm", "sample_ccm", "figure5", "figure8"}
SHARED = {"retrieval_tables", "figure6", "figure7", "training_table", "training_curves"}
PROBE = {"probe", "probe_figures"}


def mean_ap(model, data):
    model.set_params(random_state=0, backend="numpy").fit(data.x_train)
    queries, database = model.transform(data.x_test), model.transform(data.x_train)
    return retrieve(queries, data.y_test, database, data.y_train).average_precision.mean()


def test_every_result_is_written(built):
    for number in range(1, 10):
        files = built.results.glob(f"figures/figure{number}_*")
        assert sorted(file.read_bytes()[:4] for file in files) == [b"%PDF", b"\x89PNG"]
    assert load(built.results / "models/ccm.npz").n_updates_ == 3200
    starts = [np.load(built.results / f"samples/{name}.npz")["start"] for name in ("scm", "ccm")]
    assert np.array_equal(*starts)
    assert built.output.count("Using the bundled draw") == 1
    for text in (built.output, (built.results / "logs/train_ccm.log").read_text()):
        assert "CCM training: 3,000 of 3,000 updates, 00:00 left" in text
    assert not list(built.results.rglob("*.checkpoint"))


def test_the_models_retrieve_better_than_untrained_ones(built, Model, name):
    table = pd.read_csv(built.results / "tables/retrieval.csv", index_col="method")
    untrained = mean_ap(
        Model(recipe="paper", n_updates=0), Dataset.load(built.results / "data/dataset.npz")
    )
    assert table["map"][name] > untrained + 0.05
    assert 0.4 < table["map"]["pixels"] < table["map"]["pca"] < 0.6


def test_a_trained_ccm_beats_a_trained_scm(digits):
    data = digits.select(slice(None), slice(500))
    scm, ccm = (mean_ap(M(recipe="paper"), data) for M in (SimpleCellModel, ComplexCellModel))
    assert ccm > scm + 0.06 and scm > 0.44


def test_provenance(built):
    run, job = (
        json.loads((built.results / f"provenance/{name}.json").read_bytes())
        for name in ("run", "train_scm")
    )
    assert run["config"]["data"]["per_class"] == 50
    assert len(run["checksums"]["dataset.npz"]["x_train"]) == 64
    assert (job["backend"], job["packages"]["numpy"]) == ("numpy", np.__version__)


@pytest.mark.slow
@pytest.mark.longest
def test_one_core_gives_the_same_results(built, tmp_path):
    again = Workflow(tmp_path)
    again.run(*TARGETS, "--cores", "1")
    assert_same_arrays(built, again)
    for name in ("retrieval", "precision_recall", "knn"):
        ours, theirs = (w.results / f"tables/{name}.csv" for w in (built, again))
        assert ours.read_bytes() == theirs.read_bytes()


def test_a_figure_builds_only_what_it_needs(tmp_path):
    expected = {"preprocess", "train_scm", "finetune_scm", "figure4"}
    assert Workflow(tmp_path).stale("figure4") == expected


@pytest.mark.parametrize(
    ("module", "jobs"),
    [("plots/retrieval.py", {"figure6", "figure7"}), ("models/ccm.py", CCM | SHARED | PROBE)],
)
def test_an_edit_reruns_exactly_what_depends_on_it(built, module, jobs):
    path = built.folder / "src/complexcell" / module
    original = path.read_bytes()
    try:
        path.write_bytes(original + b"EDITED = True\n")
        assert built.planned() == jobs
    finally:
        path.write_bytes(original)


def test_command_line_values_get_their_types(built):
    arguments = "--config", "ccm={persistent: false, n_updates: 3e3}", "data={threshold: 50}"
    assert built.planned(*arguments) == set()


def test_a_bad_config_stops_before_any_job(tmp_path):
    output = Workflow(tmp_path).run(config={"ccm": {"n_hiden": 5}}, succeeds=False)
    assert "ccm.n_hiden: unknown key. Did you mean ccm.n_hidden?" in output
    assert "Traceback" not in output and not (tmp_path / "results").exists()


def test_divergence_leaves_no_model(tmp_path):
    workflow = Workflow(tmp_path)
    output = workflow.run("figure4", config={"scm": {"learning_rate": 900}}, succeeds=False)
    assert "Error: Training diverged by update" in output and "Lower learning_rate" in output
    assert "Traceback" not in output
    assert not list(workflow.results.glob("models/**/scm.npz"))


def test_too_many_components_stop_the_run_before_training(tmp_path):
    workflow = Workflow(tmp_path)
    output = workflow.run(
        "figure6",
        config={"data": {"per_class": 3}, "retrieval": {"pca_components": 31}},
        succeeds=False,
    )
    assert "retrieval.pca_components is 31, but 30 training items" in output
    assert not list(workflow.results.glob("logs/train*"))
