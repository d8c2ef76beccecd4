import re
import shutil
import subprocess
import sys
import tomllib

import pytest
import yaml
from numpy.testing import assert_array_equal
from packaging.requirements import Requirement
from support.workflows import ROOT, Workflow

from complexcell.data.dataset import Dataset

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
NEEDED = PROJECT["dependencies"] + PROJECT["optional-dependencies"]["test"]


def test_every_file_asks_for_the_same_python():
    version = (ROOT / ".python-version").read_text().strip()
    assert PROJECT["requires-python"] == f">={version}"
    conda = yaml.safe_load((ROOT / "environment.yml").read_text())["dependencies"]
    assert f"python={version}" in conda
    assert f"Python {version} is needed" in (ROOT / "run").read_text()


def test_snakemake_is_bounded_below_its_next_major_release():
    (needed,) = (r for r in map(Requirement, NEEDED) if r.name == "snakemake")
    assert "10.0" not in needed.specifier


@pytest.mark.parametrize("extra", ["base", "cuda12", "cuda13", "dev"])
def test_the_pins_meet_the_requirements(extra):
    text = (ROOT / f"requirements/{extra}.txt").read_text()
    pins = dict(re.findall(r"^(\S+)==(\S+)", text, re.MULTILINE))
    for needed in map(Requirement, NEEDED + PROJECT["optional-dependencies"].get(extra, [])):
        assert pins[needed.name] in needed.specifier
    assert "://" not in text and ("cuda" in text) == (extra != "base")


def test_run_refuses_an_older_python_in_one_line(tmp_path):
    claim = "import sys; sys.version_info = (3, 14, 0)"
    (older := tmp_path / "python3").write_text(
        f'#!/bin/sh\nexec "{sys.executable}" -Sc "{claim}; $2"\n'
    )
    older.chmod(0o755)
    env = {"PATH": f"{tmp_path}:/usr/bin:/bin", "COMPLEXCELL_VENV": tmp_path / "env"}
    ended = subprocess.run([ROOT / "run", "true"], env=env, capture_output=True, text=True)
    assert ended.returncode == 2 and not (tmp_path / "env").exists()
    assert re.fullmatch(r"run: Python 3.15 is needed. Get it .*\n", ended.stderr)


@pytest.mark.slow
@pytest.mark.parametrize("source", ["wheel", pytest.param("git", marks=pytest.mark.longest)])
def test_the_installed_command(digits, tmp_path, source):
    folder = tmp_path / "données à moi"
    pip = [sys.executable, "-m", "pip", "--quiet"]
    package = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, ROOT], check=True)
        (package,) = tmp_path.glob("*.whl")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder / "env"], check=True)
    install = ["--python", folder / "env/bin/python", "install", "--no-compile", package]
    subprocess.run([*pip, *install, "--constraint", ROOT / "requirements/base.txt"], check=True)

    installed = Workflow(folder, [folder / "env/bin/complexcell"], "workflow/presets/quick.yaml")
    installed.run()
    assert len(list(installed.results.glob("figures/figure*.pdf"))) == 9
    dataset = Dataset.load(installed.results / "data/dataset.npz")
    assert_array_equal(dataset.x_test, digits.x_test[:500])
    shutil.rmtree(folder / "env")
