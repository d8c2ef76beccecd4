"""The packages are layers: no import runs upward, and none reaches into an estimator."""

import ast
from pathlib import Path

import pytest

from complexcell import registry
from complexcell.errors import InputError

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "src/complexcell"
# A module may import its own package, and those of the rows above it.
LAYERS = [
    {"errors", "blas", "vectors", "gabor"},
    {"files", "seeding", "validation"},
    {"backends"},
    {"settings"},
    {"models"},
    {"encoding", "inference"},
    {"training"},
    {"estimators", "registry"},
    {"__init__", "data", "energy_model"},
    {"evaluation"},
    {"study"},
    {"plots"},
    {"commands"},
    {"command"},
]
MUTUAL_IMPORTS = [{"estimators", "registry"}]  # the registry imports them lazily


def get_layer(name):
    return next(index for index, names in enumerate(LAYERS) if name in names)


def parse_modules(directory):
    return {path: ast.parse(path.read_bytes()) for path in sorted(directory.rglob("*.py"))}


def list_imported_packages(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom) and node.module.split(".")[0] == "complexcell":
            for alias in node.names:
                name = f"{node.module}.{alias.name}".split(".")[1]
                yield name if any(name in names for names in LAYERS) else "__init__"


def test_no_import_runs_upward():
    violations = []
    for path, tree in parse_modules(PACKAGE).items():
        package = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        for imported in set(list_imported_packages(tree)) - {package}:
            if (
                get_layer(imported) >= get_layer(package)
                and {package, imported} not in MUTUAL_IMPORTS
            ):
                violations.append(f"{path.relative_to(ROOT)} imports {imported}")
    assert not violations


def test_no_other_package_uses_an_estimators_private_names():
    estimators = parse_modules(PACKAGE / "estimators")
    private_names = {"_fitted_state"} | {
        node.name
        for tree in estimators.values()
        for node in ast.walk(tree)
        if isinstance(node, ast.FunctionDef) and node.name[0] == "_" and node.name[1] != "_"
    }
    violations = [
        f"{path.relative_to(ROOT)} uses {node.attr}"
        for path, tree in (parse_modules(PACKAGE) | parse_modules(ROOT / "workflow")).items()
        for node in ast.walk(tree)
        if path not in estimators and isinstance(node, ast.Attribute) and node.attr in private_names
        if getattr(node.value, "id", None) not in ("self", "cls")
    ]
    assert not violations


def test_each_registered_name_gives_its_own_estimator(monkeypatch):
    for name, entry in registry.MODELS.items():
        assert registry.get_estimator_class(name)().name == entry.settings_class.NAME == name
    with pytest.raises(InputError, match="Unknown model 'third'"):
        registry.get_estimator_class("third")
    entry = registry.MODELS["ccm"]._replace(estimator_path="pathlib:Path")
    monkeypatch.setitem(registry.MODELS, "third", entry)
    assert registry.get_estimator_class("third") is Path
