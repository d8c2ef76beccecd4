import re

import pytest
import yaml
from support.docs import code_blocks
from support.workflows import ROOT

from tools.quoting import cited_files, pages, requoted

PAGES = pytest.mark.parametrize("page", pages(ROOT), ids=lambda page: page.name)


@PAGES
def test_the_tables_are_those_of_the_reference_results(page):
    text = page.read_text("utf-8")
    assert requoted(text, ROOT) == text


def test_a_changed_number_is_put_right(tmp_path):
    (tmp_path / "results/reference").mkdir(parents=True)
    (tmp_path / "results/reference/t.csv").write_text("work,seconds,peak_mb\nAll,1.26,\n")
    page = "Before\n<!-- end_to_end of results/reference/t.csv -->\n| 9.9 |\n<!-- end -->\nAfter"
    assert requoted(page, tmp_path).splitlines()[-3:] == [
        "| All | 1.3 |  |",
        "<!-- end -->",
        "After",
    ]


def test_the_reference_results_are_those_that_the_docs_cite():
    assert set(ROOT.glob("results/reference/**/*.*")) == cited_files(ROOT)


@PAGES
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall("^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_every_config_key_is_described():
    config = yaml.safe_load((ROOT / "config.yaml").read_bytes())
    keys = {*config, *(key for part in config.values() if isinstance(part, dict) for key in part)}
    assert keys <= set(re.findall(r"`(\w+)`", (ROOT / "docs/config.md").read_text("utf-8")))


@pytest.mark.slow
def test_the_python_tutorial(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    found = {}
    exec("\n".join(code_blocks("tutorial-python", "python")), found)
    assert found["accuracy"] > 0.9
    assert -20 < found["log_likelihood"] < -15  # independent pixels give -25.2
    assert found["samples"].shape == (10, 64)
    assert found["error"] < 0.15  # and 0.24


@pytest.mark.slow
def test_the_imputation_tutorial(test_data, monkeypatch):
    monkeypatch.chdir(test_data / "tables")
    found = {}
    exec("\n".join(code_blocks("imputation", "python")), found)
    assert found["wrong"] < 0.22  # the commonest vote is wrong for 0.41
    assert found["filled"].notna().all(axis=None)
    assert 0 < found["between"] < found["within"] < 0.01


def test_the_example_of_a_program():
    found = {}
    exec(*code_blocks("development", "python"), found)
    assert found["state"].read("x").tolist() == [[1024, 2048]]
