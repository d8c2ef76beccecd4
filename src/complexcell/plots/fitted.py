"""One call for each view of a fitted model, for notebooks and scripts."""

import io
import math
from collections.abc import Callable, Sequence
from functools import partial, wraps
from typing import Any

import matplotlib
import pandas as pd
from matplotlib.figure import Figure
from numpy.typing import ArrayLike
from scipy.sparse import issparse
from sklearn.utils.validation import check_array, check_is_fitted

from complexcell.errors import InputError
from complexcell.estimators.frames import refuse_mask, with_text_names
from complexcell.evaluation.probe import probe_model
from complexcell.plots import energy, images, photographs, training


def _for_notebooks[**P](draw: Callable[P, Figure]) -> Callable[P, Figure]:
    """Leave the user's Matplotlib settings alone, and let Jupyter show a figure without pyplot."""

    @wraps(draw)
    def wrapped(*args: P.args, **kwargs: P.kwargs) -> Figure:
        with matplotlib.rc_context():
            figure: Any = draw(*args, **kwargs)
        figure._repr_png_ = partial(_as_png, figure)
        return figure

    return wrapped


@_for_notebooks
def plot_filters(model: Any, names: Sequence[str] | None = None) -> Figure:
    """Draw a model's filters: as pictures for square images, and else by their strongest columns.

    Parameters
    ----------
    model : SimpleCellModel, ComplexCellModel or IdentityModel
        A fitted model.
    names : sequence of str, optional
        A name for each column. With names, the columns are listed even if their number is a
        square. By default they are listed only if it is not, under a data frame's names.

    Returns
    -------
    figure : matplotlib.figure.Figure
        A notebook shows it as a cell's last value. `figure.savefig(path)` writes it.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from complexcell import SimpleCellModel
    >>> from complexcell.plots import plot_filters
    >>> model = SimpleCellModel(16, n_updates=500, random_state=0).fit(load_digits().data > 7)
    >>> plot_filters(model).savefig("filters.png")
    """
    check_is_fitted(model)
    filters, n_columns = model.filters_, model.filters_.shape[-1]
    if names is None and any(" = " in name for name in getattr(model, "unit_names_", ())):
        names = model.unit_names_
    if names is None and not _is_square(n_columns):
        names = getattr(model, "feature_names_in_", [f"x{i}" for i in range(n_columns)])
    if names is not None and len(names := list(names)) != n_columns:
        raise InputError(f"names has {len(names)} items, but the model has {n_columns} columns.")
    if model.name == "identities" and names is None:
        return photographs.plot_identities(filters)
    symbol = "J" if model.name == "ccm" else "W"
    return images.plot_filters(filters.reshape(-1, n_columns), model.name, symbol, names)


@_for_notebooks
def plot_training(model: Any) -> Figure:
    """Draw a model's score along its training, and the held-out score if `fit` had `X_val`.

    Parameters
    ----------
    model : SimpleCellModel, ComplexCellModel or IdentityModel
        A fitted model. The score is the pseudo-log-likelihood, or for an `IdentityModel` the
        log-likelihood.

    Returns
    -------
    figure : matplotlib.figure.Figure

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from complexcell import SimpleCellModel
    >>> from complexcell.plots import plot_training
    >>> X = load_digits().data > 7
    >>> model = SimpleCellModel(16, n_updates=2000, random_state=0).fit(X[:1500], X_val=X[1500:])
    >>> plot_training(model).savefig("training.png")
    """
    check_is_fitted(model)
    if not model.history_:
        raise InputError("This model has no training curve. Only `fit` and `finetune` record one.")
    if model.name == "identities":
        return training.plot_em(model.history_)
    return training.plot_training(pd.DataFrame(model.history_).assign(model=model.name))


@_for_notebooks
def plot_probe(model: Any, X: ArrayLike) -> Figure:
    """Show gratings to a model's hidden units, and draw which are simple and which complex cells.

    Parameters
    ----------
    model : SimpleCellModel, ComplexCellModel or IdentityModel
        A model that was fitted to square images.
    X : array-like or sparse matrix of shape (n_rows, n_pixels)
        Images like the training ones, or clips of them. Each pixel of a grating swings by its
        standard deviation in `X`, once about the mean image and once about zero.

    Returns
    -------
    figure : matplotlib.figure.Figure
        For both, each unit's preferred grating, modulation ratio F1/F0 and phase invariance.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from complexcell import ComplexCellModel
    >>> from complexcell.plots import plot_probe
    >>> X = load_digits().data > 7
    >>> model = ComplexCellModel(16, n_updates=500, random_state=0).fit(X)
    >>> plot_probe(model, X).savefig("probe.png")
    """
    check_is_fitted(model)
    if not _is_square(n_pixels := model.n_features_in_):
        raise InputError(
            f"The probe shows gratings, so it needs square images, but the model has {n_pixels} "
            "columns."
        )
    refuse_mask(X)
    x = check_array(with_text_names(model, X, False), accept_sparse=True, allow_nd=True)
    if x.shape[-1] != n_pixels:
        raise InputError(f"X has {x.shape[-1]} columns, but the model has {n_pixels}.")
    x = (x.toarray() if issparse(x) else x).reshape(-1, n_pixels)
    threshold = getattr(model, "threshold", None)
    return energy.plot_probe(probe_model(model, x if threshold is None else x > threshold))


def _is_square(n_pixels: int) -> bool:
    return math.isqrt(n_pixels) ** 2 == n_pixels


def _as_png(figure: Figure) -> bytes:
    figure.savefig(file := io.BytesIO(), format="png", dpi=110)
    return file.getvalue()
