"""A table of categories, numbers and gaps, through the command."""

import io
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from support.sources import write_images
from support.workflows import ROOT, Workflow

from complexcell import load
from complexcell.data.preprocessing import Preprocessing

COMMAND = [sys.executable, "-P", ROOT / "src/complexcell/command.py"]
SHORT = {"n_updates": 1000, "n_finetune_updates": 0, "n_hidden": 8, "weight_decay": 0.01}
CONFIG = {
    "data": {"source": "pets.csv", "per_class": "all"},
    "scm": SHORT,
    "ccm": SHORT,
    "density": {"n_samples": 200, "n_steps": 50},
    "imputation": {"n_draws": 2},
}
pytestmark = pytest.mark.slow


def as_text(source):
    return pd.read_csv(source, dtype=str, keep_default_na=False)


@pytest.fixture(scope="module")
def pets(tmp_path_factory):
    workflow, rng = Workflow(tmp_path_factory.mktemp("pets"), COMMAND), np.random.default_rng(0)
    kinds = rng.integers(0, 3, 400)
    words = {
        "pet": ["cat", "dog", "eel"],
        "says": ["miaow", "woof", "None"],
        "zip": ["01", "02", "3"],
    }
    truth = pd.DataFrame({name: np.array(values)[kinds] for name, values in words.items()})
    truth["kg"] = [f"{kg:.2f}" for kg in 4 + 10 * kinds + rng.normal(size=400)]
    gaps = rng.random(truth.shape) < 0.1
    workflow.truth, workflow.gaps = truth, gaps
    truth.mask(gaps, "?").set_axis([f"p{i}" for i in range(400)]).to_csv(
        workflow.folder / "pets.csv"
    )
    return workflow


def test_impute_fills_the_gaps_and_says_how_well(pets):
    output = pets.run("impute", config=CONFIG)
    assert "share_wrong" in output and output.splitlines()[-1].endswith("imputed/filled.csv.")
    names = "filled", "draw_1", "draw_2"
    filled, *draws = (as_text(pets.results / f"imputed/{name}.csv") for name in names)
    assert filled.iloc[:, 0].tolist() == [f"p{i}" for i in range(400)]
    for table in (filled, *draws):
        is_right = (table.iloc[:, 1:] == pets.truth).to_numpy()
        assert is_right[~pets.gaps].all() and is_right[:, :3][pets.gaps[:, :3]].mean() > 0.8
    assert not draws[0].equals(draws[1])
    cells = pd.read_csv(pets.results / "imputed/cells.csv")
    assert len(cells) == pets.gaps.sum() and cells["probability"].between(0, 1).all()
    wrong = pd.read_csv(pets.results / "tables/imputation_summary.csv", index_col="method")
    assert wrong["share_wrong"]["ccm"] < 0.1 < 0.5 < wrong["share_wrong"]["commonest"]


def test_density_is_quiet_and_its_model_scores_the_same_file(pets):
    output = pets.run("density", config=CONFIG)
    assert len(output.splitlines()) <= 40 and "log_likelihood" in output
    scores = pd.read_csv(pets.results / "tables/density.csv", index_col="method")["log_likelihood"]
    assert scores[["scm", "ccm", "pairwise", "mixture"]].min() > scores["independent"] + 1
    samples = as_text(pets.results / "density/samples_ccm.csv")
    assert set(samples["zip"]) == {"01", "02", "3"} and len(samples) == 200
    words = "score", "--model", pets.results / "models/ccm.npz", "--data", "pets.csv"
    text = subprocess.check_output([*COMMAND, *words], cwd=pets.folder, text=True)
    rows = pd.read_csv(io.StringIO(text), index_col=0)["log_likelihood"]
    items = pd.read_csv(pets.results / "data/items.csv").query("split == 'test'")
    assert rows[items["name"]].mean() == pytest.approx(scores["ccm"], abs=0.01)


def test_an_error_ends_with_its_cause(tmp_path):
    rows = [f"{i % 2},{'tall' if i == 70 else 150 + i * 7 % 50}" for i in range(99)]
    (tmp_path / "pets.csv").write_text("\n".join(["a,cm", *rows]))
    lines = Workflow(tmp_path, COMMAND).run("density", config=CONFIG, succeeds=False).splitlines()
    assert len(lines) < 5 and "line 72, has 'tall' in column 'cm'" in lines[-1]


def test_a_model_of_pictures_reads_new_pictures(built, tmp_path, raw):
    write_images(tmp_path, 255 - raw.x_test[:5], [0] * 5)
    words = "encode", "--model", built.results / "models/ccm.npz", "--data", tmp_path
    codes = pd.read_csv(io.BytesIO(subprocess.check_output([*COMMAND, *words])), index_col="file")
    expected = load(words[2]).transform(Preprocessing().apply(raw.x_test[:5]))
    assert codes.to_numpy() == pytest.approx(expected, rel=1e-4, abs=1e-6)


def test_impute_keeps_the_dialect_or_the_types_of_its_source(pets, tmp_path):
    table = pets.truth.astype({"kg": float}).mask(pets.gaps)
    table.to_csv(tmp_path / "pets.csv", sep=";", decimal=",", index=False)
    table.to_parquet(tmp_path / "pets.parquet")
    workflow, filled_path = Workflow(tmp_path, COMMAND), "results/quick/imputed/filled"
    workflow.run(f"{filled_path}.csv", config=CONFIG)
    options = {"dtype": {"zip": "str"}, "keep_default_na": False}
    from_text = pd.read_csv(tmp_path / f"{filled_path}.csv", sep=";", decimal=",", **options)
    config = CONFIG | {"data": {"source": "pets.parquet"}, "replace": True}
    workflow.run(f"{filled_path}.parquet", config=config)
    for imputed in from_text, pd.read_parquet(tmp_path / f"{filled_path}.parquet"):
        assert (
            imputed.mask(pets.gaps).equals(table) and imputed["kg"].isin(table["kg"].dropna()).all()
        )

    config["data"]["source"] = f"{filled_path}.csv"
    assert "may overwrite" in workflow.run("impute", config=config, succeeds=False)
