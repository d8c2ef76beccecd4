"""The estimators' methods that encode rows."""

from copy import copy
from functools import partial, wraps
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_array

from complexcell.encoding.inputs import to_numeric_matrix
from complexcell.encoding.schema import MixedSchema
from complexcell.errors import InputError
from complexcell.estimators.base import BaseBoltzmannMachine, get_output_dtype
from complexcell.models.rows import Rows
from complexcell.settings import CodeName

N_STEPS = 100  # for a row with gaps


def _add_code_argument(cls: Any) -> Any:
    """Apply `transform`'s `code` outside the wrapper by which `set_output` names the columns."""
    wrapped = cls.transform

    @wraps(wrapped)
    def transform(self: Any, X: ArrayLike, code: CodeName | None = None) -> np.ndarray:
        return wrapped(self if code is None else copy(self).set_params(code=code), X)

    @wraps(cls.fit_transform)
    def fit_transform(
        self: Any, X: ArrayLike, y: object = None, code: CodeName | None = None, **options: Any
    ) -> np.ndarray:
        self.fit(X, y, **options)
        if code == "slow" and self.slow_code_ is None:
            self.fit_code(X)
        return self.transform(X, code)

    cls.transform, cls.fit_transform = transform, fit_transform
    return cls


@_add_code_argument
class TransformMixin(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseBoltzmannMachine):
    def transform(self, X: ArrayLike, code: CodeName | None = None) -> np.ndarray:
        """Encode each row.

        Parameters
        ----------
        X : table of shape (n_rows, n_columns)
            Probabilities are used as they are. A row with gaps gets the mean of its codes.
        code : {"paper", "hidden", "slow"}, optional
            Overrides the model's `code`.

        Returns
        -------
        codes : ndarray of shape (n_rows, n_codes)
            The paper's code has a column for each filter, the hidden code one for each hidden
            unit, and the slow code four for each filter. They are float32 if `X` is.

        Examples
        --------
        >>> hidden = model.transform(X, code="hidden")
        >>> hidden.shape, bool(0 <= hidden.min() < hidden.max() <= 1)
        ((200, 4), True)
        """
        code = self._validate_option("code")  # `_add_code_argument` has put the argument there
        rows, dtype = self._encode(self._check_table(X)), get_output_dtype(X)
        if code == "slow" and self.slow_code_ is None:
            raise InputError("The slow code is learnt from data. Call `fit_code(X_train)` first.")
        model = self._bind_model(len(rows))
        quantity = self._MODEL_CLASS.code if code == "paper" else self._MODEL_CLASS.hidden_means

        def encode(complete: Rows) -> np.ndarray:
            if code == "slow" and self.slow_code_ is not None:
                return self.slow_code_.transform(model, complete, dtype)
            return model.evaluate(quantity, complete, dtype)

        return self._create_posterior(rows, N_STEPS).average(rows, encode).astype(dtype, copy=False)

    def hidden_log_odds(self, X: ArrayLike) -> np.ndarray:
        """The log-odds of each hidden unit, for any real input, such as a grating that probes it.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_pixels)
            Any finite numbers. `threshold` is not applied. A model of categories takes its own.

        Returns
        -------
        log_odds : ndarray of shape (n_rows, n_hidden)

        Examples
        --------
        >>> model.hidden_log_odds(X - 0.5).shape
        (200, 4)
        """
        table, schema = self._check_table(X), self._fitted_state.schema
        if isinstance(schema, MixedSchema):
            rows = self._encode(table)
        else:
            rows = Rows(
                check_array(to_numeric_matrix(table), input_name="X"), schema.layer, is_binary=False
            )
        posterior = self._create_posterior(rows, N_STEPS)
        respond = partial(
            posterior.model.evaluate, self._MODEL_CLASS.hidden_log_odds, dtype=get_output_dtype(X)
        )
        return posterior.average(rows, respond)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    @property
    def _n_features_out(self) -> int:
        *_, hidden_bias = self.arrays_.values()
        return (
            len(hidden_bias)
            if self.code == "hidden"
            else len(self.filters_) * (4 if self.code == "slow" else 1)
        )
