from dataclasses import asdict

import pytest
import yaml

from complexcell import ComplexCellModel
from complexcell.data.discovery import MNIST
from complexcell.data.preprocessing import Preprocessing
from complexcell.settings import CHECKPOINT_SECONDS
from workflow.support.config import DEFAULTS, check_config, check_spelling
from workflow.support.protocol import SETTINGS
from workflow.support.runs import Runs

SHOWN = yaml.safe_load(DEFAULTS.read_bytes())


def check(changes):
    sections = {k: SHOWN[k] | v for k, v in changes.items() if isinstance(SHOWN.get(k), dict) and v}
    return check_config(SHOWN | changes | sections)


def test_the_config_shows_the_librarys_defaults(name):
    settled_by_the_data = {"recipe": None, "n_finetune_updates": None}
    assert SHOWN[name] == asdict(SETTINGS[name]()) | settled_by_the_data
    assert MNIST.resolve_settings(SHOWN["data"]) == asdict(Preprocessing())
    assert SHOWN["checkpoint_seconds"] == CHECKPOINT_SECONDS


def test_every_preset_is_valid(root):
    presets = [yaml.safe_load(path.read_bytes()) for path in root.glob("workflow/presets/*")]
    folders = [check(preset)["results_dir"] for preset in presets]
    assert len({"results", *folders}) == len(presets) + 1 > 1


def test_a_variant_inherits_the_rest():
    config = check({"ccm": {"momentum": "0.5"}, "sweep": {"wide": {"ccm": {"n_filters": "98"}}}})
    runs = Runs(config, True, (5000, 196))
    assert runs.settings_of("ccm", "sweep/wide/") == runs.settings_of("ccm") | {"n_filters": 98}
    assert runs.settings_of("ccm")["momentum"] == 0.5


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"Seed": 1}, "Seed: unknown key. Did you mean seed?"),
        ({"per_class": 5}, "Did you mean data.per_class?"),
        ({"scm": {"n_filters": 5}}, "Did you mean ccm.n_filters?"),
        ({"scm": None}, "scm: Input should be a section of keys"),
        ({"scm": {"momentum": 1}}, "scm.momentum: Input should be less than 1"),
        ({"data": {"per_class": 893}}, "only 892 images"),
        ({"data": {"per_class": "many"}}, "data.per_class"),
        ({"data": {"threshold": 0.5}}, "data.threshold: .* scale of 0 to 255"),
        ({"results_dir": 2024_01_05}, "results_dir: Input should be text"),
        ({"query": {"source": 1.10}}, "query.source: Input should be text"),
        ({"data": {"mirrors": ["example.org"]}}, "http://"),
        ({"study": {"seeds": [1, 1]}}, "each once"),
        ({"study": {"runner_up": {"scm": {"momentm": 0}}}}, "mean study.runner_up.scm.momentum?"),
        ({"results_dir": "{x}"}, "braces"),
        ({"sweep": {"../up": {"ccm": {}}}}, "letters, digits"),
        ({"sweep": {"wide": {"ccm": {"nfilters": 9}}}}, "Did you mean sweep.wide.ccm.n_filters?"),
    ],
)
def test_a_mistake_gets_one_line(refused, changes, message):
    with refused(message) as error:
        check(changes)
    assert "\n" not in str(error.value)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("data: {size: 9}\nseed: 1\ndata: {ink: dark}", "line 3: data is given twice"),
        ("study:\n  seeds: [9, 010]", "line 2: YAML reads 010 in base 8"),
    ],
)
def test_what_yaml_would_misread(refused, tmp_path, text, message):
    (tmp_path / "mine.yaml").write_text(text)
    with refused(message):
        check_spelling(tmp_path / "mine.yaml")


def test_null_on_the_command_line():
    assert check({"query": {"source": "null"}})["query"]["source"] is None


@pytest.mark.parametrize(
    ("is_mnist", "given", "expected"),
    [
        (True, {}, ("paper", 300_000, 10_000, None)),
        (False, {}, ("auto", None, 0, None)),
        (False, {"recipe": "paper"}, ("paper", 300_000, 10_000, None)),
        (True, {"recipe": "auto", "learning_rate": 0.5}, ("auto", None, 0, 0.5)),
        (True, {"n_updates": 0, "n_finetune_updates": 0}, ("paper", 0, 0, None)),
    ],
)
def test_the_recipe_follows_the_data_and_obeys_the_user(is_mnist, given, expected):
    settings = Runs(check({"ccm": given}), is_mnist, (5000, 196)).settings_of("ccm")
    keys = "recipe", "n_updates", "n_finetune_updates", "learning_rate"
    assert tuple(map(settings.get, keys)) == expected


def test_the_codes_width_follows_the_hidden_units():
    config = check({"ccm": {"n_hidden": 60, "n_updates": 0, "n_finetune_updates": 0}})
    settings = Runs(config, True, (2, 2)).settings_of("ccm")
    model = ComplexCellModel(**settings, backend="numpy")
    assert model.fit_transform([[0, 1], [1, 0]]).shape == (2, 60)
