"""A model as a step that fills gaps in a pipeline."""

from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin, clone
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from complexcell.encoding.inputs import Table, to_table
from complexcell.estimators.ccm import ComplexCellModel
from complexcell.estimators.machine import BoltzmannMachine
from complexcell.seeding import RandomState, root_seed


class Imputer(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Fill the gaps in a table of categories and numbers, from a model of all its columns.

    Parameters
    ----------
    model : SimpleCellModel or ComplexCellModel, optional
        It is cloned and fitted. By default it is a `ComplexCellModel` that ignores new categories.
    sample_posterior : bool, default=False
        Whether a row's gaps are one random draw, in place of the best guesses. Each call of
        `transform` then makes another draw.
    random_state : int, generator or None
        Overrides the model's.

    Attributes
    ----------
    model_ : SimpleCellModel or ComplexCellModel
        The fitted model.

    Examples
    --------
    >>> import pandas as pd
    >>> from complexcell import Imputer
    >>> pets = pd.DataFrame({"pet": ["cat", "dog"] * 50, "says": ["miaow", "woof"] * 50})
    >>> pets.loc[98:, "says"] = None
    >>> Imputer(random_state=0).fit_transform(pets)["says"].tail(2).tolist()
    ['miaow', 'woof']
    """

    def __init__(
        self,
        model: BoltzmannMachine | None = None,
        *,
        sample_posterior: bool = False,
        random_state: RandomState = None,
    ) -> None:
        self.model, self.sample_posterior, self.random_state = model, sample_posterior, random_state

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Train the model on `X`, whose columns follow a frame's rules even if it is an array."""
        model = (
            ComplexCellModel(handle_unknown="ignore") if self.model is None else clone(self.model)
        )
        if self.random_state is not None:
            model.set_params(random_state=self.random_state)
        self.model_ = model.fit(pd.DataFrame(self._check_table(X, reset=True)))
        self._rng = np.random.default_rng(root_seed(model.random_state))
        return self

    def transform(self, X: ArrayLike) -> Table:
        """`X` with its gaps filled: a frame if it is one, and otherwise an array."""
        check_is_fitted(self)
        table, rng = self._check_table(X, reset=False), self._rng if self.sample_posterior else None
        if isinstance(table, pd.DataFrame):
            return self.model_.impute(table, self.sample_posterior, rng)
        frame = pd.DataFrame(table, columns=self.model_.schema_.names)
        return pd.DataFrame(self.model_.impute(frame, self.sample_posterior, rng)).to_numpy(
            table.dtype
        )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.categorical = tags.input_tags.string = True
        return tags

    def _check_table(self, X: ArrayLike, reset: bool) -> Table:
        if issparse(X):
            raise TypeError("Imputer does not take sparse input. Pass X.toarray().")
        return validate_data(self, to_table(X), reset=reset, skip_check_array=True)
