"""What a model infers about rows that have missing cells, or noise.

What is observed of a row only adds to each unit's logit, so the posterior is the same kind of
model. A row with few completions is summed exactly. Any other gets annealed chains of its own.
"""

import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike
from scipy.sparse import csr_array
from scipy.special import logit, logsumexp

from complexcell.backends.matrices import CERTAIN
from complexcell.backends.program import Program
from complexcell.inference.annealing import Annealer
from complexcell.inference.config import CONFIG
from complexcell.inference.enumeration import count_completions, enumerate_completions
from complexcell.models.bound import BoundModel
from complexcell.models.mixture import Mixture
from complexcell.models.rows import Rows, resample
from complexcell.seeding import next_seed

BLOCK_ELEMENTS = 2**19  # of the chains that run together


class WeightedCompletions(NamedTuple):
    """For each row of `indices`, `counts` completions, whose weights sum to exp(-free energy)."""

    indices: np.ndarray
    counts: np.ndarray
    rows: Rows
    log_weights: np.ndarray
    is_exact: bool

    @property
    def log_totals(self) -> np.ndarray:
        return np.logaddexp.reduceat(self.log_weights, self.counts.cumsum() - self.counts)

    @property
    def weights(self) -> np.ndarray:
        return np.exp(self.log_weights - self.log_totals.repeat(self.counts))

    def average(self, values: np.ndarray) -> np.ndarray:
        edges = np.r_[0, self.counts.cumsum()]
        return csr_array((self.weights, np.arange(edges[-1]), edges)) @ values

    def draw(self, rng: np.random.Generator) -> Rows:
        targets = np.arange(len(self.counts)) + rng.random(len(self.counts))
        stops, indices = self.counts.cumsum(), self.weights.cumsum().searchsorted(targets)
        return self.rows[indices.clip(stops - self.counts, stops - 1)]


@dataclass(frozen=True)
class Posterior:
    model: BoundModel
    get_mixture: Callable[[], Mixture]  # only annealing needs one
    rng: np.random.Generator
    n_steps: int  # for each row, shared among its chains
    flip_rate: float = 0

    def log_density(self, rows: Rows) -> np.ndarray:
        """Of the observed columns."""
        if rows.observed is None:
            return self.model.log_density(rows)
        return self._reduce_completions(rows, lambda completions: completions.log_totals)

    def score_by_row(
        self, rows: Rows, score: Callable[[Posterior, Rows], np.ndarray]
    ) -> np.ndarray:
        """Each row is annealed alone and seeded by its cells, so no other row affects it."""
        if rows.observed is None:
            return score(self, rows)
        results, is_exact = np.empty(len(rows)), count_completions(rows) <= self.n_steps
        if is_exact.any():
            results[is_exact] = score(self, rows[is_exact])
        for index in np.flatnonzero(~is_exact):
            row, _ = rows[index : index + 1], self._annealer  # which must draw before the seeding
            self.rng.bit_generator.state = np.random.PCG64(zlib.crc32(row.values.data)).state
            results[index] = score(self, row)[0]
        return results

    def pseudo_log_likelihood(self, rows: Rows) -> np.ndarray:
        """The sum over the observed columns of log P(column | the other observed columns)."""
        score = self.model.pseudo_log_likelihood
        if rows.observed is None:
            return score(rows)
        # The mean of 1 / P(column | all the others) is 1 / P(column | the other observed ones).
        inverses = self.average(rows, lambda x: np.exp(-score(x, by_column=True).clip(-500)))
        return -np.log(inverses).sum(axis=1, where=~rows.get_missing_mask())

    def average(self, rows: Rows, function: Callable[[Rows], np.ndarray]) -> np.ndarray:
        """The posterior mean of a function of complete rows."""
        if rows.observed is None:
            return function(rows)
        if not rows.is_binary:  # probabilities are used as they are, in the missing cells too
            means = self.compute_means(rows.binarize(self.rng))
            values = np.where(rows.get_observed_mask(), rows.to_numpy(), means)
            return function(Rows(values, rows.layer, is_binary=False))
        return self._reduce_completions(rows, lambda c: c.average(function(c.rows)))

    def draw(self, rows: Rows) -> Rows:
        """Each row, with its missing cells drawn."""
        if rows.observed is None:
            return rows
        return Rows(self._reduce_completions(rows, lambda c: c.draw(self.rng).values), rows.layer)

    def compute_means(self, rows: Rows, dtype: DTypeLike = float) -> np.ndarray:
        """The probability of each unit."""
        means = np.empty((len(rows), rows.n_units), dtype)
        annealing_steps = int(CONFIG.annealing_fraction * self.n_steps)
        n_steps = max((self.n_steps - annealing_steps) // self._n_chains, 1)
        for completions in self._complete_rows(rows, annealing_steps):
            if completions.is_exact:
                means[completions.indices] = completions.average(completions.rows.to_numpy())
                continue
            # Resampling by the weights' square roots wastes few chains, and keeps light modes.
            roots = completions._replace(log_weights=completions.log_weights / 2)
            selected = resample(roots.weights, len(roots.rows), self.rng)
            roots = roots._replace(
                rows=roots.rows[selected], log_weights=roots.log_weights[selected]
            )
            evidence = self._compute_evidence(rows[completions.indices])
            chain_means = self._average_chains(roots.rows, evidence, n_steps)
            means[completions.indices] = roots.average(chain_means)
        if not self.flip_rate:  # whatever the rounding
            np.copyto(means, rows.to_numpy(), where=rows.get_observed_mask())
        return means.clip(0, 1, out=means)

    @property
    def _n_chains(self) -> int:
        return max(round(self.n_steps**0.5), 1)

    @cached_property
    def _annealer(self) -> Annealer:
        return Annealer.from_mixture(self.model, self.get_mixture(), self.rng)

    def _compute_evidence(self, rows: Rows) -> np.ndarray:
        strength = logit(1 - self.flip_rate) if self.flip_rate else CERTAIN
        return rows.compute_evidence(strength).repeat(self._n_chains, axis=0)

    def _reduce_completions(
        self, rows: Rows, reduce: Callable[[WeightedCompletions], np.ndarray]
    ) -> np.ndarray:
        blocks = ((c.indices, reduce(c)) for c in self._complete_rows(rows, self.n_steps))
        indices, results = zip(*blocks, strict=True)
        return np.concatenate(results)[np.argsort(np.concatenate(indices))]

    def _complete_rows(self, rows: Rows, n_steps: int) -> Iterator[WeightedCompletions]:
        counts = count_completions(rows)
        is_exact = (counts <= self.n_steps) & (not self.flip_rate)
        for indices in _split_indices(np.flatnonzero(is_exact), counts[is_exact] * rows.n_units):
            complete = enumerate_completions(rows[indices])
            log_weights = self.model.log_density(complete)
            yield WeightedCompletions(
                indices, counts[indices].astype(int), complete, log_weights, True
            )
        others = np.flatnonzero(~is_exact)
        for indices in _split_indices(others, np.full(len(others), self._n_chains * rows.n_units)):
            chains = self._anneal_rows(rows[indices], n_steps // self._n_chains)
            yield WeightedCompletions(
                indices, np.full(len(indices), self._n_chains), *chains, False
            )

    def _anneal_rows(self, rows: Rows, n_steps: int) -> tuple[Rows, np.ndarray]:
        base, n_chains = self._annealer.base, self._n_chains
        noisy_base = base.add_flip_noise(self.flip_rate) if self.flip_rate else base
        log_joint = noisy_base.compute_log_joint(rows)
        log_base = logsumexp(log_joint, axis=1, keepdims=True)
        edges = np.exp(log_joint - log_base).cumsum(axis=1)[:, None, :-1]
        targets = (np.arange(n_chains) + self.rng.random((len(rows), 1))) / n_chains
        components = (edges <= targets[..., None]).sum(axis=2).ravel()
        evidence = self._compute_evidence(rows)
        chains = self._annealer.run_forward(components, n_steps, self.rng, evidence)
        return chains.rows, chains.log_weights + log_base.repeat(n_chains) - np.log(n_chains)

    def _average_chains(self, initial: Rows, evidence: np.ndarray, n_steps: int) -> np.ndarray:
        (state, prior), shape = self.model.load(), evidence.shape
        chains, counts = state.bits("chains", shape, initial.values), state.reals("counts", shape)
        biases = state.reals("biases", shape, self.model.arrays["alpha"] + evidence)

        def move_and_count(p: Program) -> None:
            p.assign(chains, prior.with_bias(biases).move_chains(p, chains))
            p.tally(counts, chains)

        state.compile(move_and_count, next_seed(self.rng))(move_count := prior.count_moves(n_steps))
        return state.read("counts") / move_count


def _split_indices(indices: np.ndarray, sizes: np.ndarray) -> list[np.ndarray]:
    block_indices = sizes.cumsum() // BLOCK_ELEMENTS
    return np.split(indices, np.flatnonzero(np.diff(block_indices)) + 1) if len(indices) else []
