"""A folder of results belongs to one source, and to one run at a time."""

import fcntl
import json
import os
import shutil

import numpy as np
import pandas as pd
import pytest
from support.workflows import Workflow, copy_checkout

from complexcell import load
from workflow.support import sources
from workflow.support.locking import Lock

MODEL = "results/quick/models/scm.npz"
HIDDEN_IMPORT = "import logged\n__import__('complexcell.training.auto')"
FRAME = pd.DataFrame(np.random.default_rng(0).random((60, 5)) < [0.1, 0.3, 0.5, 0.7, 0.9])
FRAME = FRAME.astype(int).add_prefix("gene ")


def config(source="mine.csv", **changes):
    return {"data": {"source": source, "per_class": "all"}, "scm": {"n_updates": 50}, **changes}


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    workflow = Workflow(tmp_path_factory.mktemp("trained"))
    FRAME.to_csv(workflow.folder / "mine.csv", index=False)
    workflow.run(MODEL, config=config())
    return workflow


@pytest.fixture
def mine(trained, tmp_path):
    shutil.copytree(trained.folder, tmp_path / "copy")
    return Workflow(tmp_path / "copy")


def test_another_source_is_refused_unless_it_may_replace(mine):
    (1 - FRAME).to_csv(mine.folder / "other.csv", index=False)
    for source in ("mnist", "other.csv"):
        with pytest.raises(SystemExit, match=r"results of .*mine.csv.*--results.*--replace"):
            mine.stale(MODEL, config=config(source))
        assert "train_scm" in mine.stale(MODEL, config=config(source, replace=True))
    assert mine.stale("figure1") == {"figure1"}, "it needs no data"


def test_a_moved_source_reruns_nothing(mine):
    (mine.folder / "data").mkdir()
    (mine.folder / "mine.csv").move_into(mine.folder / "data")
    assert not mine.stale(MODEL, config=config("data/mine.csv"))


def test_an_edit_that_keeps_size_and_time_is_seen(mine, monkeypatch):
    monkeypatch.setattr(sources, "SETTLING_NS", 0)
    assert not mine.stale(MODEL, config=config())
    before = (path := mine.folder / "mine.csv").stat()
    (1 - FRAME).to_csv(path, index=False)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert path.stat().st_size == before.st_size
    assert mine.stale(MODEL, config=config(), first=True) == {"preprocess"}

    monkeypatch.setattr(sources, "_contents", lambda path: pytest.fail("it is read again"))
    mine.stale(MODEL, config=config())


def test_a_second_run_is_refused(mine, tmp_path):
    other, before = Workflow(tmp_path / "other"), (mine.folder / MODEL).read_bytes()
    changes = config(str(mine.folder / "mine.csv"), results_dir=str(mine.results), seed=1)
    with (mine.results / "provenance/lock").open("ab") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        output = other.run(mine.folder / MODEL, config=changes, succeeds=False)
    assert "Another run is writing to" in output and "Traceback" not in output
    assert (mine.folder / MODEL).read_bytes() == before


def test_a_plan_that_another_run_overtook_is_refused(mine):
    lock = Lock(mine.results)
    (mine.results / "provenance/files/models/scm.npz.json").touch()
    with pytest.raises(SystemExit, match="has just changed"):
        lock.take()


def test_the_model_carries_its_names_and_log_z(trained):
    path = trained.folder / MODEL
    assert json.loads(str(np.load(path)["metadata"]))["log_partition"]["is_reliable"]
    assert load(path).log_likelihood(FRAME).shape == (60,)
    with pytest.raises(ValueError, match="feature names"):
        load(path).log_likelihood(FRAME.iloc[:, ::-1])


def test_a_job_depends_on_all_that_it_ran_however_that_was_imported(tmp_path):
    copy_checkout(tmp_path)
    script = tmp_path / "workflow/scripts/energy_curves.py"
    script.write_text(f"{script.read_text()}\n".replace("import logged", HIDDEN_IMPORT))
    workflow, target = Workflow(tmp_path), "results/quick/tables/energy_curves.csv"
    workflow.command[-1] = tmp_path / "Snakefile"
    workflow.run(target)
    assert not workflow.planned(target)
    with (tmp_path / "src/complexcell/training/auto.py").open("a") as module:
        module.write("EDITED = True\n")
    assert workflow.planned(target) == {"energy_curves"}
