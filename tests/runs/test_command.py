"""The `complexcell` command, and the report."""

import json
import re
import shutil
import sys

import pytest
from snakemake.cli import get_argument_parser, parse_config
from support.workflows import ROOT, Workflow

from complexcell.commands.workflow import PRESETS, TARGETS, snakemake_arguments
from workflow.support.front_page import front_page


def as_snakemake_reads(*words):
    options = get_argument_parser().parse_args(snakemake_arguments(words))
    return options, parse_config(options.config)


def test_the_help_is_one_screen(capsys):
    for flag in ("--version", "--help"):
        with pytest.raises(SystemExit):
            snakemake_arguments([flag])
    version, *lines = capsys.readouterr().out.splitlines()
    assert re.fullmatch(r"complexcell \d+\.\d+\.\d+", version) and len(lines) < 45
    assert all(name in "".join(lines) for name in [*TARGETS, *PRESETS, "--snakemake-help"])


def test_a_first_run_needs_no_yaml():
    path = 'l\'été, {1}: "a".csv'
    words = "density", "--data", path, "--results", "2024_01_05", "--config", "data.kind=matrix"
    options, config = as_snakemake_reads(*words, "study.seeds=[3, 4]", "seed=2")
    assert options.targets == ["density"] and options.cores
    assert config == {
        "results_dir": "2024_01_05",
        "seed": 2,
        "data": {"source": path, "kind": "matrix"},
        "study": {"seeds": ["3", "4"]},
    }


def test_a_preset_comes_before_the_users_files():
    words = "--configfile", "a.yaml", "--preset", "quick", "--configfile", "b.yaml", "-c97", "-n"
    options, _ = as_snakemake_reads(*words, "--", "figure4")
    assert list(map(str, options.configfile)) == [str(PRESETS["quick"]), "a.yaml", "b.yaml"]
    assert options.cores == 97 and options.dryrun and options.targets == ["figure4"]


def test_the_report_shows_what_exists_and_sets_apart_what_is_stale(built, tmp_path):
    workflow = Workflow(tmp_path, [sys.executable, "-P", ROOT / "src/complexcell/command.py"])
    shutil.copytree(built.results, workflow.results)
    (workflow.results / "figures/figure1_harmonium.png").unlink()
    workflow.run("all", "study", "--report", "r.html", config={"sampling": {"n_chains": 9}})
    page = (tmp_path / "r.html").read_text("utf-8")
    shelves = json.loads(re.search(r"var categories = (.*);", page)[1])
    assert "figure8" in str(shelves["Out of date"]) and "figure8" not in str(shelves["Paper"])
    assert "figure4" in str(shelves["Paper"]) and "figure1" not in str(shelves)
    assert "Retrieval of test items" in page and "Training items" in page


def test_users_text_stays_text_on_the_front_page(tmp_path):
    summary, log = tmp_path / "data/summary.json", tmp_path / "log"
    summary.parent.mkdir()
    summary.write_text(json.dumps({"facts": {"Classes": "<b>\na"}, "warnings": ["<i> is blank."]}))
    log.write_text("Training\nWarning: No better than <u>.\n")
    page = front_page(tmp_path, {summary}, [log], [])
    assert all(text in page for text in ("&lt;b&gt; a", "&lt;i&gt; is blank.", "than &lt;u&gt;."))


def test_the_help_and_the_manual_list_real_targets(tmp_path):
    manual = (ROOT / "docs/workflow.md").read_text("utf-8")
    rules = Workflow(tmp_path).jobs("figure1")[0].dag.workflow
    assert all(rules.is_rule(target) and f"| `{target}` |" in manual for target in TARGETS)
