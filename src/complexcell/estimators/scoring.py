"""The estimators' methods that give probabilities."""

from typing import Annotated, Literal

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field
from sklearn.exceptions import ConvergenceWarning

from complexcell.encoding.inputs import Table
from complexcell.errors import warn
from complexcell.estimators.base import BaseBoltzmannMachine, get_output_dtype
from complexcell.inference import partition
from complexcell.inference.config import CONFIG
from complexcell.inference.couplings import compute_couplings, subtract_average_product
from complexcell.inference.partition import LikelihoodBounds, LogPartition
from complexcell.inference.posterior import Posterior
from complexcell.inference.sampling import draw_near_clusters
from complexcell.models.mixture import Mixture
from complexcell.models.rows import Rows
from complexcell.seeding import RandomState
from complexcell.validation import Count, validate

N_STEPS, N_PSEUDO_STEPS = 1_000, 64  # for a row with gaps
N_ROWS = 512  # that stand for the data
USER_ROWS_WEIGHT = 0.3  # of the clusters of X, in the base distribution of annealing


class ScoringMixin(BaseBoltzmannMachine):
    def free_energy(self, X: ArrayLike) -> np.ndarray:
        """F(x), where P(x) = exp(-F(x)) / Z. Rows that the model finds likely have low values.

        Parameters
        ----------
        X : table of shape (n_rows, n_columns)
            Like the training rows, with or without gaps, but not probabilities.

        Returns
        -------
        free_energy : ndarray of shape (n_rows,)

        Examples
        --------
        >>> bool(model.free_energy(X).mean() < model.free_energy(X[:, ::-1]).mean())
        True
        """
        return -self._compute_log_density(self._check_table(X), "free_energy").astype(
            get_output_dtype(X)
        )

    def score_samples(self, X: ArrayLike) -> np.ndarray:
        """The pseudo-log-likelihood: the sum over columns of log P(column | all the others).

        It needs no partition function, and is exact but for rows with many gaps.
        `log_likelihood` is the stricter measure.

        Parameters
        ----------
        X : table of shape (n_rows, n_columns)
            Like the training rows, with or without gaps, but not probabilities.

        Returns
        -------
        scores : ndarray of shape (n_rows,)
            In nats.

        Examples
        --------
        >>> model.score_samples(X[:3]).shape
        (3,)
        """
        rows = self._encode_discrete(table := self._check_table(X), "score_samples")
        posterior = self._create_posterior(rows, N_PSEUDO_STEPS)
        scores = posterior.score_by_row(rows, Posterior.pseudo_log_likelihood)
        return (scores + self._fitted_state.schema.compute_log_fractions(table)).astype(
            get_output_dtype(X)
        )

    def score(self, X: ArrayLike, y: object = None) -> float:
        """The mean of `score_samples`, by which scikit-learn's searches compare models.

        Parameters
        ----------
        X : table of shape (n_rows, n_columns)
            Like the training rows, with or without gaps, but not probabilities.
        y : None
            Ignored.

        Returns
        -------
        score : float

        Examples
        --------
        >>> model.score(X) > model.score(X[:, ::-1])
        True
        """
        return float(self.score_samples(X).mean())

    def log_likelihood(self, X: ArrayLike) -> np.ndarray:
        """log P(x) for each row, or for a row with gaps that of its known columns.

        The first call estimates log Z, which may take from seconds to minutes. That depends on
        nothing but the model, which keeps it, also when saved, until it is trained further.

        Parameters
        ----------
        X : table of shape (n_rows, n_columns)
            Like the training rows, with or without gaps, but not probabilities.

        Returns
        -------
        log_likelihood : ndarray of shape (n_rows,)
            In nats.

        Warns
        -----
        ConvergenceWarning
            If the estimate of log Z is not reliable.

        Examples
        --------
        >>> every_row = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1)
        >>> float(np.exp(model.log_likelihood(every_row)).sum().round(6))
        1.0
        """
        log_density = self._compute_log_density(self._check_table(X), "log_likelihood")
        return (log_density - self.get_log_partition().value).astype(get_output_dtype(X))

    def likelihood_bounds(self, X: ArrayLike) -> LikelihoodBounds:
        """The mean log-likelihood, by two estimates that err on opposite sides.

        This estimates log Z afresh, with reverse chains from these rows.

        Parameters
        ----------
        X : table of shape (n_rows, n_columns)
            Held-out rows.

        Returns
        -------
        bounds : LikelihoodBounds
            With `value`, `lower`, `upper` and `is_reliable`.

        Examples
        --------
        >>> bounds = model.likelihood_bounds(X)
        >>> bounds.lower <= bounds.value <= bounds.upper, bounds.is_reliable
        (True, True)
        """
        mean = float(
            self._compute_log_density(table := self._check_table(X), "likelihood_bounds").mean()
        )
        log_z = _warn_if_unreliable(
            self._estimate_log_partition(self._encode(table), self._create_rng())
        )
        value, reverse = mean - log_z.value, mean - log_z.reverse
        return LikelihoodBounds(value, min(value, reverse), max(value, reverse), log_z.is_reliable)

    def log_partition(
        self,
        X: ArrayLike,
        *,
        method: Literal["auto", "ais"] = "auto",
        n_chains: int = CONFIG.forward_chains,
        n_temperatures: int | None = None,
        random_state: RandomState = None,
    ) -> LogPartition:
        """log Z: exact if a layer has few enough states, and otherwise by annealing both ways.

        Parameters
        ----------
        X : table of shape (n_rows, n_columns)
            Annealing starts near their clusters, and near those of the training rows. It runs in
            reverse from some of them.
        method : {"auto", "ais"}, default="auto"
            "ais" anneals even where the exact sum is possible.
        n_chains : int, default=192
            The number of forward chains.
        n_temperatures : int, optional
            The length of the annealing, in tens of Gibbs steps. By default it is raised, up to
            8,000, until the result is reliable or too costly.
        random_state : int or generator, optional
            Overrides the model's.

        Returns
        -------
        log_z : LogPartition
            With `value`, `stderr`, `n_effective`, `reverse` and `is_reliable`.

        Warns
        -----
        ConvergenceWarning
            If the result is not reliable.

        Examples
        --------
        >>> exact, annealed = model.log_partition(X), model.log_partition(X, method="ais")
        >>> exact.stderr, abs(annealed.value - exact.value) < 0.05
        (0.0, True)
        """
        log_z = self._estimate_log_partition(
            self._encode(self._check_table(X)),
            self._create_rng(random_state),
            validate(Literal["auto", "ais"], method, name="method"),
            validate(Annotated[Count, Field(ge=2)], n_chains, name="n_chains"),
            validate(Count | None, n_temperatures, name="n_temperatures"),
        )
        return _warn_if_unreliable(log_z)

    def couplings(self, corrected: bool = True) -> np.ndarray:
        """How strongly each pair of columns is tied, beyond what the other columns explain.

        A strength is the size of the second derivatives of log P in the two columns' states,
        averaged over states of the model near each cluster of its training rows.

        Parameters
        ----------
        corrected : bool, default=True
            Whether to subtract the average product, as contact prediction does. That discounts
            columns which are tied a little to all the others, and may leave a strength negative.

        Returns
        -------
        strengths : ndarray of shape (n_columns, n_columns)
            Symmetric, with a zero diagonal.

        Examples
        --------
        >>> model.couplings().shape
        (8, 8)
        """
        model, schema = self._bind_model(N_ROWS), self._fitted_state.schema
        rows = draw_near_clusters(model, self._get_mixture(model), N_ROWS, np.random.default_rng(0))
        modelled, strengths = compute_couplings(model, rows), np.zeros((schema.n_columns,) * 2)
        strengths[np.ix_(schema.modelled_indices, schema.modelled_indices)] = (
            subtract_average_product(modelled) if corrected else modelled
        )
        return strengths

    def get_log_partition(self) -> LogPartition:
        """The log Z that `log_likelihood` uses, which is estimated once and saved with the model.

        It is seeded by the parameters, so nothing else affects it.

        Returns
        -------
        log_z : LogPartition

        Examples
        --------
        >>> model.get_log_partition().is_reliable
        True
        """
        if (log_z := (fitted_state := self._get_fitted_state()).log_z) is None:
            log_z = self._estimate_log_partition(None, np.random.default_rng(fitted_state.checksum))
            self._fitted_state = fitted_state.with_log_z(log_z)
        return _warn_if_unreliable(log_z)

    def _compute_log_density(self, table: Table, method: str) -> np.ndarray:
        rows = self._encode_discrete(table, method)
        log_density = self._create_posterior(rows, N_STEPS).score_by_row(
            rows, Posterior.log_density
        )
        return log_density + self._fitted_state.schema.compute_log_fractions(table)

    def _estimate_log_partition(
        self,
        user_rows: Rows | None,
        rng: np.random.Generator,
        method: str = "auto",
        n_chains: int = CONFIG.forward_chains,
        n_temperatures: int | None = None,
    ) -> LogPartition:
        model = self._bind_model(n_chains, np.inf)
        if method == "auto" and (exact := partition.compute_exact(model)):
            return exact
        if user_rows is None:
            mixture = self._get_mixture(model)
            rows = draw_near_clusters(model, mixture, N_ROWS, rng)
        else:
            subsample, stored = user_rows.subsample(4 * N_ROWS), self._fitted_state.state.clusters
            rows = self._create_posterior(subsample, N_PSEUDO_STEPS, rng).draw(subsample)
            if stored is None:
                mixture = Mixture.fit(rows)
            elif model.normalized_strata:  # a component that spans two strata would trap chains
                mixture = stored
            else:
                mixture = stored.join(Mixture.fit(rows), USER_ROWS_WEIGHT)
        return partition.estimate_log_partition(model, mixture, rows, rng, n_chains, n_temperatures)


def _warn_if_unreliable(log_z: LogPartition) -> LogPartition:
    if log_z.warning_message:
        warn(log_z.warning_message, ConvergenceWarning)
    return log_z
