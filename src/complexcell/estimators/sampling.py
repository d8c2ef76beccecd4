"""The estimators' methods that draw rows, or fill them."""

from collections.abc import Hashable, Mapping
from numbers import Integral
from typing import Annotated, Literal, overload

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pydantic import Field
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted

from complexcell.encoding.imputation import fill_missing
from complexcell.encoding.inputs import Table
from complexcell.errors import InputError, warn
from complexcell.estimators.base import BaseBoltzmannMachine, get_output_dtype
from complexcell.estimators.validation import check_given, mask_cells
from complexcell.inference.config import CONFIG
from complexcell.inference.sampling import draw_samples
from complexcell.models.rows import Rows
from complexcell.seeding import RandomState, next_seed
from complexcell.validation import Count, Real, Whole, validate


class SamplingMixin(BaseBoltzmannMachine):
    def sample[Key: Hashable](
        self,
        X: ArrayLike | int,
        n_steps: int = 1000,
        random_state: RandomState = None,
        *,
        given: Mapping[Key, object] | None = None,
    ) -> Table:
        """Draw rows from the model.

        Parameters
        ----------
        X : int, or table of shape (n_rows, n_columns)
            A number gives that many new rows, with the model's modes in their right shares. Rows
            each start a Gibbs chain, which tends to stay in the mode where it began.
        n_steps : int, default=1000
            The Gibbs steps of each chain.
        random_state : int or generator, optional
            Overrides the model's.
        given : mapping, optional
            Values of some columns, by name or by place, that all the new rows are to have. An
            unknown category is an error, whatever `handle_unknown` is.

        Returns
        -------
        samples : table of shape (n_rows, n_columns)
            A frame like the training one, or else an array. Bits are int64, or float32 if `X` is.

        Warns
        -----
        ConvergenceWarning
            If new rows descend from very few chains.

        Examples
        --------
        >>> model.sample(5).shape, model.sample(X[:3], n_steps=10).shape
        ((5, 8), (3, 8))
        >>> model.sample(3, given={7: 1})[:, 7]
        array([1, 1, 1])
        """
        check_is_fitted(self)
        n_steps, rng = validate(Whole, n_steps, name="n_steps"), self._create_rng(random_state)
        if isinstance(X, Integral):
            n_rows = validate(Count, X, name="The number of rows")
            if given:
                return self._sample_given(
                    dict[Hashable, object](given.items()), n_rows, n_steps, rng
                )
            return self._fitted_state.schema.decode(
                self._sample_new_rows(n_rows, n_steps, rng), rng
            )
        if given:
            raise InputError(
                "given requires a number of rows as X. To complete rows of your own, use impute."
            )
        initial = self._encode_discrete(self._check_table(X), "sample")
        initial = self._create_posterior(initial, max(n_steps, 1), rng).draw(initial)
        final = self._bind_model(len(initial), n_steps).run_chains(initial, n_steps, next_seed(rng))
        table = self._fitted_state.schema.decode(final, rng)
        return table.astype(np.float32) if get_output_dtype(X) == np.float32 else table

    @overload
    def impute(
        self,
        X: ArrayLike,
        sample_posterior: bool = ...,
        random_state: RandomState = ...,
        n_steps: int = ...,
    ) -> Table: ...

    @overload
    def impute(
        self,
        X: ArrayLike,
        sample_posterior: bool = ...,
        random_state: RandomState = ...,
        n_steps: int = ...,
        *,
        return_probabilities: Literal[True],
    ) -> tuple[Table, np.ndarray]: ...

    def impute(
        self,
        X: ArrayLike,
        sample_posterior: bool = False,
        random_state: RandomState = None,
        n_steps: int = 400,
        return_probabilities: bool = False,
    ) -> Table | tuple[Table, np.ndarray]:
        """Fill every gap, and leave all else as it is.

        Parameters
        ----------
        X : table of shape (n_rows, n_columns)
            Like the training rows.
        sample_posterior : bool, default=False
            By default a gap gets its likeliest category, or its median number. With True, each
            row's gaps are one joint draw, as multiple imputation needs.
        random_state : int or generator, optional
            Overrides the model's. Give each draw another.
        n_steps : int, default=400
            The Gibbs steps spent on a row. One with no more ways to fill it is summed exactly.
        return_probabilities : bool, default=False
            Whether to return those too.

        Returns
        -------
        filled : table of shape (n_rows, n_columns)
            A frame, with the index of `X`, if that or the training data was one.
        probabilities : ndarray of shape (n_rows, n_columns)
            Of each filled category, or of a filled number's bin.

        Examples
        --------
        >>> model.impute([[1, np.nan, 1, 1, 0, 0, 0, np.nan]])
        array([[1., 1., 1., 1., 0., 0., 0., 0.]])
        """
        table = self._check_table(X)
        schema = self._fitted_state.schema
        rng = self._create_rng(random_state)
        n_steps = validate(Count, n_steps, name="n_steps")
        if self.threshold is not None:
            raise InputError(
                f"impute requires threshold=None, got threshold={self.threshold}. Use restore(X) "
                "for the binarised values."
            )
        if sample_posterior and return_probabilities:
            raise InputError("return_probabilities=True requires sample_posterior=False.")
        rows = self._encode(table).binarize(rng)
        posterior = self._create_posterior(rows, n_steps, rng)
        if sample_posterior:
            return fill_missing(table, schema.draw_values(posterior.draw(rows), rng), schema.names)
        predictions, probabilities = schema.predict_values(
            posterior.compute_means(rows, np.float32)
        )
        result = fill_missing(table, predictions, schema.names)
        return (result, probabilities) if return_probabilities else result

    def restore(
        self,
        X: ArrayLike,
        flip_rate: float = 0,
        missing: ArrayLike = False,
        n_steps: int = 1000,
        random_state: RandomState = None,
    ) -> np.ndarray:
        """The probability of each pixel being 1, in the clean row behind each damaged one.

        Parameters
        ----------
        X : table of shape (n_rows, n_columns)
            Where `missing` is true it may hold anything. A gap counts as missing.
        flip_rate : float, default=0
            The probability, up to 0.5, with which each pixel was flipped.
        missing : array-like of bool, of shape (n_rows, n_columns) or (n_columns,), default=False
            The pixels that say nothing.
        n_steps : int, default=1000
            The Gibbs steps spent on a row, by all its chains.
        random_state : int or generator, optional
            Overrides the model's.

        Returns
        -------
        probabilities : ndarray of shape (n_rows, n_pixels)
            For a model of categories, there is a column for each of `unit_names_`.

        Examples
        --------
        >>> damaged = np.array([[1, np.nan, 1, 1, 0, 0, 0, 0]])
        >>> model.restore(damaged, missing=np.isnan(damaged)).round()
        array([[1., 1., 1., 1., 0., 0., 0., 0.]])
        """
        rows = self._encode_discrete(mask_cells(self._check_table(X), missing), "restore")
        flip_rate = validate(Annotated[Real, Field(ge=0, le=0.5)], flip_rate, name="flip_rate")
        if flip_rate and not rows.layer.is_binary:
            raise InputError("flip_rate is for bits, but some columns have more than two states.")
        n_steps = validate(Count, n_steps, name="n_steps")
        posterior = self._create_posterior(rows, n_steps, self._create_rng(random_state), flip_rate)
        return posterior.compute_means(rows, get_output_dtype(X))

    def _sample_new_rows(self, n_rows: int, n_steps: int, rng: np.random.Generator) -> Rows:
        model = self._bind_model(
            n_chains := min(max(n_rows, CONFIG.min_population), CONFIG.max_population),
            n_steps * max(n_rows / n_chains, 1),
        )
        samples, n_independent = draw_samples(
            model, lambda: self._get_mixture(model), n_rows, n_steps, rng
        )
        if n_independent < min(n_rows, CONFIG.min_effective_samples):
            message = (
                f"These samples are worth only {n_independent:.0f} independent ones, because the "
                "model's chains mix slowly. Raise n_steps."
            )
            warn(message, ConvergenceWarning)
        return samples

    def _sample_given(
        self, given: dict[Hashable, object], n_rows: int, n_steps: int, rng: np.random.Generator
    ) -> Table:
        schema = self._fitted_state.schema
        values = check_given(given, schema)
        condition = [values.get(index, np.nan) for index in range(schema.n_columns)]
        frame = pd.DataFrame([condition], columns=schema.labels)
        row = schema.encode(frame, self._validate_option("threshold"), name="given")
        if not row.is_binary:
            raise InputError(f"given must hold 0 or 1 for a column of bits, got {given}.")
        rows = row[np.zeros(n_rows, int)]
        return schema.decode(
            self._create_posterior(rows, max(n_steps, 1), rng).draw(rows), rng, values
        )
