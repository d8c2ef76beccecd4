"""What the estimators' docstrings share. A setting's description comes from the setting."""

import inspect
import textwrap
from dataclasses import Field, fields
from typing import Any

from complexcell.estimators.base import BaseBoltzmannMachine

ATTRIBUTES = """\
settings_ : dict
    Every setting that training used, with those that the recipe chose.
history_ : list of dict
    The pseudo-log-likelihood along the run: `update`, `phase`, `train` and `held_out`.
n_updates_ : int
    The updates that the model has had.
backend_ : {"numpy", "cupy"}
    Where it was trained.
n_features_in_ : int
    The number of columns of `X`.
unit_names_ : list of str
    What each visible unit, or pixel, stands for: a bit, a category or a bin.
feature_names_in_ : ndarray of shape (n_features_in_,)
    The columns' names, if it was trained on a data frame."""


def fill_docstring[T](cls: type[T]) -> type[T]:
    """Fill in `{parameters}` and `{attributes}`, and keep the validators out of the signature."""
    estimator: Any = cls
    paper = estimator.get_paper_values()
    settings = sorted(
        fields(estimator),
        key=lambda setting: setting.name in BaseBoltzmannMachine.__dataclass_fields__,
    )
    section = "\n".join(_describe(setting, paper) for setting in settings)
    text = inspect.cleandoc(estimator.__doc__ or "")
    estimator.__doc__ = text.replace("{parameters}", section).replace("{attributes}", ATTRIBUTES)
    estimator.__init__.__annotations__ = {}
    return cls


def _describe(setting: Field, paper: dict[str, float]) -> str:
    text = setting.metadata["description"]
    if setting.name in paper:
        text += f" With None the recipe chooses, and the paper's takes {paper[setting.name]}."
    heading = f"{setting.name} : {setting.metadata['type']}, default={setting.default!r}"
    return "\n".join(
        [heading, *textwrap.wrap(text, 88, initial_indent="    ", subsequent_indent="    ")]
    )
