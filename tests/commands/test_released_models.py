"""The commands on workflow models of format 3, against the output of the release that made them.

Each directory of `format3/` has a model, new data, and each command's output for that data.
"""

from pathlib import Path

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from complexcell import load
from complexcell.command import main

FIXTURES = Path(__file__).with_name("format3")
DATA_TYPES = ["mixed", "bits", "images", "documents"]


@pytest.fixture(params=["as released", "saved again"])
def run_command(request, tmp_path):
    def run_command(command, data_type, *argv):
        model_path = FIXTURES / data_type / "model.npz"
        if request.param == "saved again":
            load(model_path).save(tmp_path / "model.npz")
            model_path = tmp_path / "model.npz"
        if command != "sample":
            argv += "--data", str(*(FIXTURES / data_type).glob("new.*"))
        with pytest.raises(SystemExit) as exit_info:
            main([command, "--model", str(model_path), "--output", str(tmp_path / "out"), *argv])
        assert exit_info.value.code == 0
        return tmp_path / "out"

    return run_command


def read_text_cells(path):
    return pd.read_csv(path, sep=None, engine="python", dtype=str, keep_default_na=False)


@pytest.mark.parametrize("command", ["score", "encode"])
@pytest.mark.parametrize("data_type", DATA_TYPES)
def test_scores_and_codes_are_unchanged(run_command, command, data_type):
    expected = pd.read_csv(FIXTURES / data_type / f"{command}.csv")
    assert_frame_equal(pd.read_csv(run_command(command, data_type)), expected, rtol=1e-4)


@pytest.mark.parametrize("data_type", ["mixed", "bits"])
def test_imputed_cells_are_unchanged(run_command, data_type):
    expected = read_text_cells(FIXTURES / data_type / "impute.csv")
    assert_frame_equal(read_text_cells(run_command("impute", data_type)), expected)


@pytest.mark.parametrize("data_type", DATA_TYPES)
def test_samples_keep_their_columns_and_spellings(run_command, data_type):
    expected = read_text_cells(FIXTURES / data_type / "sample.csv")
    samples = read_text_cells(run_command("sample", data_type, "-n", "500"))
    assert list(samples) == list(expected)
    if data_type == "mixed":
        assert samples.pop("born").str.fullmatch(r"201\d-\d\d-\d\d").all()
        weights = samples.pop("kg")
        assert weights.str.fullmatch(r"\d+(,\d\d?)?").all()
        assert weights.nunique() > 120, "more than the training rows, so drawn within the bins"
    assert set(samples.stack()) == set(expected[samples.columns].stack())
