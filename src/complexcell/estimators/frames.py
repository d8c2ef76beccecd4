"""Holding what users pass to the columns that a model was trained on."""

from numbers import Integral
from typing import Any

import numpy as np
from sklearn.utils.validation import validate_data

from complexcell.errors import InputError


def checked_array(estimator: Any, X: Any, reset: bool = False, **options: Any) -> Any:
    """`validate_data`, which on its own ignores a mask, and names that are not text."""
    refuse_mask(X)
    return validate_data(estimator, with_text_names(estimator, X, reset), reset=reset, **options)


def refuse_mask(X: Any) -> None:
    if np.ma.is_masked(X):
        raise InputError("X is a masked array, and its masked values cannot be used here.")


def with_text_names(estimator: Any, X: Any, reset: bool) -> Any:
    """Columns that are numbered from 0 in order have no names, but for their places."""
    if not hasattr(X, "columns"):
        return X
    names = [str(name) for name in X.columns]
    places = list(map(str, range(len(names))))
    if reset or not hasattr(estimator, "feature_names_in_"):
        if names == places:
            return X
        are_numbers = all(isinstance(name, Integral) for name in X.columns)
        if not reset and (are_numbers or set(names) == set(places)):
            raise InputError(
                f"The model's columns are numbered from 0, in order, but the feature names of X "
                f"are {', '.join(names[:5])} and so on. Put them in order, or pass X.to_numpy()."
            )
    return X if names == list(X.columns) else X.set_axis(names, axis=1)
