"""The estimators' methods that train."""

from dataclasses import replace
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from complexcell.encoding.inputs import Table, to_table
from complexcell.encoding.schema import Schema
from complexcell.encoding.schema_inference import infer_schema
from complexcell.errors import InputError, warn
from complexcell.estimators.base import BaseBoltzmannMachine
from complexcell.estimators.state import FittedState
from complexcell.estimators.validation import apply_weights, check_threshold, select_weighted_rows
from complexcell.files import StrPath
from complexcell.inference import slow_code
from complexcell.inference.slow_code import SlowCode
from complexcell.models.rows import Rows
from complexcell.registry import MODELS
from complexcell.seeding import root_seed
from complexcell.settings import CHECKPOINT_SECONDS
from complexcell.training.auto import AutoRecipe
from complexcell.training.checkpoint import load_or_store_seed
from complexcell.training.loop import TrainingLoop
from complexcell.training.paper import PaperRecipe
from complexcell.training.recipe import Recipe

RECIPES: dict[str, type[Recipe]] = {"auto": AutoRecipe, "paper": PaperRecipe}


class FittingMixin(BaseBoltzmannMachine):
    def fit(
        self,
        X: ArrayLike,
        y: object = None,
        sample_weight: ArrayLike | None = None,
        *,
        X_val: ArrayLike | None = None,
        checkpoint_dir: StrPath | None = None,
        checkpoint_seconds: float = CHECKPOINT_SECONDS,
    ) -> Self:
        """Train from scratch. A fit that fails or is interrupted leaves the model as it was.

        Parameters
        ----------
        X : table of shape (n_rows, n_columns)
            A data frame of categories, numbers and dates, or any array or sparse matrix of bits.
            Values between 0 and 1 in an array are probabilities, from which each batch draws
            fresh bits. NaN, None, `pd.NA` and masked values are gaps.
        y : None
            Ignored.
        sample_weight : array-like of shape (n_rows,), optional
            How much each row counts. A whole number counts as that many copies of the row, also
            when categories and bins are made.
        X_val : table of shape (n_held_out, n_columns), optional
            Held-out rows, which are scored for `history_`. The "auto" recipe also makes its
            choices by them, so they must not be test rows. Without them, it holds out some
            rows of `X` for those.
        checkpoint_dir : str or path-like, optional
            A folder for checkpoints. The same call made again resumes an interrupted one, and
            ends exactly as that would have.
        checkpoint_seconds : float, default=15
            The time between checkpoints.

        Returns
        -------
        self

        Examples
        --------
        >>> brief = SimpleCellModel(4, recipe="paper", n_updates=300)
        >>> brief.fit(X[:150], X_val=X[150:]).n_updates_
        300
        """
        table, weights = select_weighted_rows(to_table(X), sample_weight)
        schema = self._infer_schema(table, weights)
        rows, held_out = self._encode_splits(table, schema, weights, X_val)
        recipe = self._create_recipe(rows, checkpoint_dir, checkpoint_seconds)
        return self._set_fitted_state(
            FittedState(schema, recipe.fit(rows, held_out))
        )._update_slow_code(rows)

    def finetune(
        self,
        X: ArrayLike,
        *,
        sample_weight: ArrayLike | None = None,
        X_val: ArrayLike | None = None,
        checkpoint_dir: StrPath | None = None,
        checkpoint_seconds: float = CHECKPOINT_SECONDS,
    ) -> Self:
        """Run `n_finetune_updates` more updates, at rates that fall to zero.

        Parameters
        ----------
        X, sample_weight, X_val, checkpoint_dir, checkpoint_seconds
            As for `fit`, but that nothing is chosen by `X_val`.

        Returns
        -------
        self

        Examples
        --------
        >>> before = model.n_updates_
        >>> model.set_params(n_finetune_updates=50).finetune(X).n_updates_ - before
        50
        """
        table, weights = select_weighted_rows(self._check_table(X), sample_weight)
        fitted_state = self._get_fitted_state()
        fitted_state.schema.check_ranges(table)
        rows, held_out = self._encode_splits(table, fitted_state.schema, weights, X_val)
        recipe = self._create_recipe(rows, checkpoint_dir, checkpoint_seconds)
        if (end := recipe.finetune(fitted_state.state, rows, held_out)).n_updates > self.n_updates_:
            self._set_fitted_state(FittedState(fitted_state.schema, end, fitted_state.data_format))
        return self._update_slow_code(rows)

    def partial_fit(
        self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Make one pass over some more rows. Momentum and chains carry over between calls.

        Parameters
        ----------
        X : table of shape (n_rows, n_columns)
            As for `fit`. One row of bits is enough. The first call fixes a table's categories and
            bins, and a later call warns about numbers that are far outside those bins.
        y : None
            Ignored.
        sample_weight : array-like of shape (n_rows,), optional
            How much each row counts. A whole number counts as that many copies of the row.

        Returns
        -------
        self

        Examples
        --------
        >>> online = SimpleCellModel(4, batch_size=10)
        >>> for top in range(0, 200, 50):
        ...     online = online.partial_fit(X[top : top + 50])
        >>> online.n_updates_
        20
        """
        fitted_state = self._get_fitted_state() if self.__sklearn_is_fitted__() else None
        table = self._check_table(X) if fitted_state else to_table(X)
        table, weights = select_weighted_rows(table, sample_weight)
        schema = fitted_state.schema if fitted_state else self._infer_schema(table, weights)
        schema.check_ranges(table)
        rows = apply_weights(self._encode(table, schema), weights)
        end = self._create_recipe(rows).partial_fit(
            fitted_state.state if fitted_state else None, rows
        )
        if end.marginals:
            check_threshold(self.threshold, rows, table, seen=end.marginals)
        return self._set_fitted_state(
            FittedState(schema, end, fitted_state.data_format if fitted_state else None)
        )

    def fit_code(self, X: ArrayLike) -> Self:
        """Learn the slow code. `fit` does so when `code` is "slow", and more training discards it.

        Parameters
        ----------
        X : table of shape (n_rows, n_columns)
            The training rows.

        Returns
        -------
        self

        Examples
        --------
        >>> model.fit_code(X).transform(X, code="slow").shape
        (200, 16)
        """
        return self._learn_code(self._encode(self._check_table(X)))

    def _infer_schema(self, table: Table, weights: np.ndarray | None) -> Schema:
        return infer_schema(
            table, self.categorical_features, self._validate_option("threshold"), weights
        )

    def _encode_splits(
        self, table: Table, schema: Schema, weights: np.ndarray | None, X_val: ArrayLike | None
    ) -> tuple[Rows, Rows | None]:
        rows = apply_weights(self._encode(table, schema), weights)
        check_threshold(self.threshold, rows, table)
        if X_val is None:
            return rows, None
        schema.check_names(other := to_table(X_val))
        if other.shape[1] != schema.n_columns:
            raise InputError(f"X_val has {other.shape[1]} features, but X has {schema.n_columns}.")
        return rows, self._encode(other, schema, "X_val")

    def _create_recipe(
        self, rows: Rows, directory: StrPath | None = None, seconds: float = 0
    ) -> Recipe:
        settings, seed = self._validate_settings(), root_seed(self.random_state)
        path = None if directory is None else Path(directory)
        if path and self.random_state is None:
            seed = load_or_store_seed(path, seed)
        self._validate_option("code")
        n_rows = settings.count_batch_rows(len(rows), on_gpu=True)
        device = self._select_device(n_rows * settings.count_weights(rows.n_units))
        label = MODELS[self.name].label if self.verbose else None
        return RECIPES[settings.recipe](
            settings, TrainingLoop(self._MODEL_CLASS, device, seed, label, path, seconds)
        )

    def _update_slow_code(self, rows: Rows) -> Self:
        try:
            return self._learn_code(rows) if self.code == "slow" else self
        except MemoryError:
            warn("The model is trained, but its slow code does not fit in memory.", RuntimeWarning)
            return self

    def _learn_code(self, rows: Rows) -> Self:
        subsample = rows.subsample(slow_code.N_CHAINS) if rows.observed is not None else rows
        complete = self._create_posterior(subsample, slow_code.N_STEPS).draw(subsample)
        code = SlowCode.learn(self._bind_model(slow_code.BLOCK_SIZE), complete, self._get_seed())
        return self._set_fitted_state(replace(self._get_fitted_state(), slow_code=code))
