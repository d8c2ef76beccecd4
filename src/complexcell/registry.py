"""The one list of models. It is quick to import, because the workflow reads it before any job."""

from pkgutil import resolve_name
from typing import NamedTuple

from complexcell.errors import InputError
from complexcell.settings import ComplexCellSettings, SimpleCellSettings, UserSettings
lazy from complexcell.estimators.machine import BoltzmannMachine


class ModelEntry(NamedTuple):
    label: str
    settings_class: type[UserSettings]
    estimator_path: str  # imported only when it is needed


# A model's name is that of its section in the config, and is stored in its files.
MODELS = {
    "scm": ModelEntry("SCM", SimpleCellSettings, "complexcell.estimators.scm:SimpleCellModel"),
    "ccm": ModelEntry("CCM", ComplexCellSettings, "complexcell.estimators.ccm:ComplexCellModel"),
}


def get_estimator_class(name: str) -> type[BoltzmannMachine]:
    if name not in MODELS:
        raise InputError(
            f"Unknown model {name!r}. The binary models are {' and '.join(MODELS)}, and "
            "`complexcell.energy_model.IdentityModel.load` opens a model of identities."
        )
    return resolve_name(MODELS[name].estimator_path)
