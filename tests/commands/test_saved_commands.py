"""`score`, `encode`, `impute` and `sample`, on a model that Python saved."""

import io

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from complexcell import ComplexCellModel, load
from complexcell.command import main

rng = np.random.default_rng(0)
KINDS = rng.integers(0, 3, 240)
TABLE = pd.DataFrame(
    {
        "pet": np.array(["cat", "=dog()", "-"])[KINDS],
        "says": np.array(["miaow", "woof", "None"])[KINDS],
        "mood": KINDS - 1,
        "kg": (4 + 10 * KINDS + rng.normal(size=240)).round(2),
    }
)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("saved") / "pets.npz"
    ComplexCellModel(8, n_updates=1000, weight_decay=0.01, random_state=0).fit(TABLE).save(path)
    return path


@pytest.fixture
def run(model, tmp_path, capfd):
    def run(command, *words, data=None, status=0):
        if data is not None:
            (tmp_path / "new.txt").write_text(data, "utf-8")
            words += "--data", str(tmp_path / "new.txt")
        with pytest.raises(SystemExit) as stop:
            main([command, "--model", str(model), *words])
        output = capfd.readouterr()
        assert stop.value.code == status, output.err
        return output.err if status else output.out

    return run


def parsed(text):
    return pd.read_csv(io.StringIO(text), keep_default_na=False)


def test_columns_are_matched_by_name_and_ids_are_kept(run, model, monkeypatch):
    monkeypatch.setattr("complexcell.data.arrays.matrices.MAX_BLOCK_ROWS", 100)
    table = TABLE.iloc[:, ::-1].rename(columns=str.upper).assign(id=[f"{i:04}" for i in range(240)])
    data = "My pets\n\n" + table.to_csv(index=False, sep=";", decimal=",")
    scores = run("score", data=data)
    assert scores.startswith("id,log_likelihood\n0000,")
    assert_allclose(parsed(scores)["log_likelihood"], load(model).log_likelihood(TABLE), 1e-6)
    codes = parsed(run("encode", data=data)).drop(columns="id")
    assert_allclose(codes, load(model).transform(TABLE), 1e-4, 1e-6)


@pytest.mark.filterwarnings("always:.* got a leading")  # the command prints it
def test_impute_changes_only_the_gaps(run):
    rows = ["who,pet,says,mood,kg", "007,cat,?,-1,4.10", "+1,NA,woof,0,14.0", "@x,-,None,,24"]
    assert run("impute", data="\n".join(rows)).splitlines()[1:] == [
        "007,cat,miaow,-1,4.10",
        "+1,'=dog(),woof,0,14.0",
        "'@x,-,None,1,24",
    ]


def test_our_own_files_read_back_as_they_were(run, model, tmp_path):
    run("sample", "-n", "50", "--given", "says=woof", "--output", str(tmp_path / "samples.csv"))
    text = (tmp_path / "samples.csv").read_text("utf-8")
    samples = parsed(text)
    assert list(samples) == list(TABLE) and set(samples["says"]) == {"woof"}
    assert (samples["pet"] == "'=dog()").mean() > 0.8
    assert run("impute", data=text) == text
    expected = load(model).log_likelihood(samples.replace("'=dog()", "=dog()"))
    assert_allclose(parsed(run("score", data=text))["log_likelihood"], expected, 1e-6)


def test_a_seed_decides_the_samples(run):
    first, again, other = (run("sample", "-n", "9", "--seed", seed) for seed in "112")
    assert first == again != other


def test_a_fault_is_one_line_and_loses_no_file(run, tmp_path):
    (tmp_path / "out.csv").write_text("kept")
    data, output = TABLE.replace("cat", "eel").to_csv(index=False), str(tmp_path / "out.csv")
    error = run("score", "--output", output, data=data, status=1)
    assert error.count("\n") == 1 and "'eel' in column 'pet', which the model has not" in error
    assert (tmp_path / "out.csv").read_text() == "kept"
    assert len(parsed(run("score", "--ignore-unknown", data=data))) == 240
    lacking = TABLE.drop(columns="kg").to_csv(index=False)
    assert "lacks these columns of the model: kg" in run("score", data=lacking, status=1)
    assert "NAME=VALUE" in run("sample", "--given", "colour=red", status=1)


def test_options_describe_a_file_that_differs(run, model):
    expected = load(model).log_likelihood(TABLE.assign(kg=TABLE["kg"] + 0.001))
    text = TABLE.assign(kg=(TABLE["kg"] + 0.001).round(3)).to_csv(
        sep="\t", decimal=",", index=False, header=False
    )
    assert "give --decimal" in run("score", data=text, status=1)
    argv = "--decimal", ",", "--delimiter", "tab", "--no-header", "--skip-rows", "241"
    assert_allclose(
        parsed(run("score", *argv, data=text + "The end"))["log_likelihood"], expected, 1e-6
    )
