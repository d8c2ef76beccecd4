import os
import shlex
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from support.docs import code_blocks
from support.workflows import ROOT

from complexcell import load
from complexcell.data.dataset import Dataset

pytestmark = pytest.mark.slow


def run_commands(page):
    for command in filter(None, "\n".join(code_blocks(page, "sh")).splitlines()):
        arguments = shlex.split(command.removeprefix("./run complexcell"))
        environment = os.environ | {"PYTHONPATH": str(ROOT / "src")}
        module = [sys.executable, "-m", "complexcell.command"]
        subprocess.run([*module, *arguments], env=environment, check=True)


def test_the_workflow_tutorial(tmp_path, monkeypatch, bundle):
    monkeypatch.chdir(tmp_path)
    digits, names = Dataset.load(bundle), {0: "zéro", 1: "$one$", 4: "=four"}
    for folder, rows in (("my_images", range(500)), ("new_images", range(500, 510))):
        for row in rows:
            if name := names.get(digits.y_train[row]):
                (tmp_path / folder / name).mkdir(parents=True, exist_ok=True)
                Image.fromarray(255 - digits.x_train[row]).save(f"{folder}/{name}/{row}.png")

    (tmp_path / "mine.yaml").write_text(*code_blocks("tutorial-workflow", "yaml"))
    run_commands("tutorial-workflow")
    found = {}
    exec(*code_blocks("tutorial-workflow", "python"), found)

    results = tmp_path / "results/mine"
    assert (pd.read_csv(results / "tables/retrieval.csv")["map"] > 0.7).all()
    assert (results / "figures/figure3_digits.png").exists()

    sweep = pd.read_csv(results / "tables/sweep.csv", index_col="variant")
    assert sorted(sweep.index) == ["decayed", "default", "wide"] and sweep["held_out"].is_unique
    wide = load(results / "sweep/wide/models/ccm.npz")
    validation = found["data"].validation().x_test
    assert wide.J_.shape == (98, 196)
    assert sweep["held_out"]["wide"] == pytest.approx(wide.score(validation), rel=1e-4)

    neighbours = pd.read_csv(results / "query/neighbours.csv")
    rows = ["training_row", "test_row"]
    assert_allclose(neighbours[rows], found["neighbours"][rows].astype(float))
    assert (neighbours["file"].str.split("/").str[1] == neighbours["label"].str.lstrip("'")).all()
    assert set(neighbours["label"]) == {"$one$", "'=four", "zéro"}
    own_class = neighbours["image"].str.split("/").str[1] == neighbours["label"].str.lstrip("'")
    assert own_class.mean() > 0.5
    codes = pd.read_csv(results / "query/codes.csv", index_col="image")
    assert_allclose(codes, found["codes"], rtol=1e-5)
    assert (results / "query/neighbours.png").exists() and (tmp_path / "neighbours.png").exists()


def test_the_matrix_tutorial(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    found, (simulation, *readings) = {}, code_blocks("tutorial-matrix", "python")
    exec(simulation, found)
    run_commands("tutorial-matrix")
    exec("\n".join(readings), found)

    gaps, results = found["truth"] - found["scores"], tmp_path / "results/ising"
    assert gaps[["scm", "ccm"]].between(-0.02, 0.05).all(), gaps
    assert -0.02 < gaps["pairwise"] < 0.05  # the truth is such a model
    assert len(pd.read_csv("scores.csv")) == 20_000
    assert gaps["independent"] > 2 > gaps["mixture"]
    assert found["samples"].columns.tolist() == found["names"]
    assert_array_equal(np.unique(found["samples"]), [-1, 1])
    assert_array_equal(np.load(results / "density/samples_ccm.npy"), found["samples"])
    checks = pd.read_csv(results / "tables/sample_checks.csv", index_col="method")
    assert (checks["covariances_r"] > 0.9).all(), checks
    assert (results / "figures/density_checks.png").exists()
    assert "Values:" in (results / "data/summary.txt").read_text()
