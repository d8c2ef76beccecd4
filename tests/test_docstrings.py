"""Every public class and method describes itself, and its example runs."""

import doctest
import inspect
import pydoc
import re
from importlib import import_module

import numpy as np
import pytest
from support.workflows import ROOT

import complexcell
from complexcell import SimpleCellModel

SOURCES = [path for path in (ROOT / "src").rglob("*.py") if ">>>" in path.read_text("utf-8")]
MODULES = [".".join(path.relative_to(ROOT / "src").with_suffix("").parts) for path in SOURCES]


@pytest.mark.parametrize("module", sorted(name.removesuffix(".__init__") for name in MODULES))
def test_the_examples(module, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X = (np.random.default_rng(0).random((200, 8)) < 0.1) ^ (np.arange(8) < 4)
    model = SimpleCellModel(4, n_updates=100, random_state=0).fit(X)
    names = {
        "np": np,
        "X": X,
        "model": model,
        "load": complexcell.load,
        "SimpleCellModel": SimpleCellModel,
    }
    outcome = doctest.testmod(import_module(module), extraglobs=names)
    assert outcome.attempted and not outcome.failed


def test_help_describes_every_parameter(Model):
    assert len(str(inspect.signature(Model))) < 800
    assert "Annotated" not in pydoc.render_doc(Model.__init__) and "docs/" not in Model.__doc__
    assert re.findall(r"^(\w+) : .*default=", Model.__doc__, re.MULTILINE)[0] == "n_hidden"
    for name in Model().get_params():
        assert re.search(f"^{name} : .*\n    \\S", Model.__doc__, re.MULTILINE)


def test_every_public_method_has_its_parameters_and_an_example(Model):
    methods = inspect.getmembers(Model, inspect.isroutine)
    ours = [m for n, m in methods if n[0] != "_" and m.__module__.startswith("complexcell.estim")]
    assert len(ours) > 12
    for method in ours:
        assert ">>>" in method.__doc__
        described = method.__doc__.partition("Parameters")[2]
        assert all(
            name in described for name in inspect.signature(method).parameters.keys() - {"self"}
        )
