"""New data is read as the training file was, and is never guessed again."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from complexcell import load
from complexcell.command import main

# The workflow made this model from a table like `new.csv`, with data.missing=[-99].
FIXTURE = Path(__file__).with_name("format4")


@pytest.fixture
def run_command(tmp_path, capfd):
    def run_command(command, *lines, status=0):
        (tmp_path / "new.csv").write_text("\n".join(lines))
        with pytest.raises(SystemExit, match=str(status)):
            main(
                [
                    command,
                    "--model",
                    str(FIXTURE / "model.npz"),
                    "--data",
                    str(tmp_path / "new.csv"),
                ]
            )
        output = capfd.readouterr()
        return output.err if status else output.out.splitlines()

    return run_command


def test_the_released_output_is_unchanged(run_command):
    lines = (FIXTURE / "new.csv").read_text().splitlines()
    assert run_command("impute", *lines) == (FIXTURE / "impute.csv").read_text().splitlines()
    scores = [float(line.split(",")[1]) for line in run_command("score", *lines)[1:]]
    assert_allclose(scores, pd.read_csv(FIXTURE / "score.csv")["log_likelihood"], 1e-4)


@pytest.mark.parametrize("delimiter", ";\t")
def test_marks_and_markers_are_those_of_training(run_command, delimiter):
    rows = [["id", "pet", "kg", "price", "seen"], ["x", "cat", "2,960", "1,200", "-99"]]
    _, line = run_command("score", *map(delimiter.join, rows))
    frame = pd.DataFrame({"pet": ["cat"], "kg": 2.96, "price": 1200, "seen": np.nan})
    assert_allclose(float(line[2:]), load(FIXTURE / "model.npz").log_likelihood(frame), 1e-6)


def test_a_number_in_another_notation_is_an_error(run_command):
    error = run_command("score", "pet;kg;price;seen", "cat;2.960;5;", status=1)
    assert "line 2, has '2.960' in column 'kg'" in error
