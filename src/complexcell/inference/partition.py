"""The logarithm of the partition function: exact for small models, and bounded for the rest."""

from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp

from complexcell.inference.annealing import Annealer
from complexcell.inference.config import CONFIG
from complexcell.inference.enumeration import compute_exact_log_z
from complexcell.inference.particles import Particles
from complexcell.inference.sampling import draw_near_clusters
from complexcell.inference.spurious import add_spurious_components
from complexcell.models.bound import BoundModel
from complexcell.models.mixture import Mixture
from complexcell.models.rows import Rows, resample
from complexcell.models.strata import Strata

STEPS_PER_TEMPERATURE = 10  # the unit of the public `n_temperatures`


class LogPartition(NamedTuple):
    """log Z, which turns free energies into log-likelihoods.

    Attributes
    ----------
    value : float
        The estimate by annealed importance sampling (AIS). It tends to be too low, which flatters
        the model.
    stderr : float
        Its standard error, infinite if a spurious mode holds most of the mass.
    n_effective : float
        The effective number of samples behind it, infinite for an exact value.
    reverse : float
        The estimate by annealing in reverse, from every cluster of rows. It tends to be too high.
    is_reliable : bool
        Whether the two agree, there are enough effective samples, and no spurious mode prevails.
    """

    value: float
    stderr: float
    n_effective: float
    reverse: float
    is_reliable: bool

    @property
    def warning_message(self) -> str | None:
        if self.stderr == np.inf:
            return (
                f"log Z is unreliable: it is {self.value:.2f} or more, because a spurious mode far "
                'from the data holds most of the mass. Train with recipe="auto" and persistent '
                "chains, for longer or with more weight_decay."
            )
        if self.is_reliable:
            return None
        return (
            f"log Z is unreliable: annealing gave {self.value:.2f}, from {self.n_effective:.1f} "
            f"effective samples, and {self.reverse:.2f} in reverse. Call log_partition with more "
            "n_temperatures, or train with more weight_decay."
        )


class LikelihoodBounds(NamedTuple):
    """The mean log-likelihood of some rows, in nats a row.

    Attributes
    ----------
    value : float
        The estimate by annealed importance sampling.
    lower, upper : float
        The lesser and the greater of that and of the reverse estimate.
    is_reliable : bool
        As for `LogPartition`.
    """

    value: float
    lower: float
    upper: float
    is_reliable: bool


def compute_exact(model: BoundModel) -> LogPartition | None:
    value = compute_exact_log_z(model)
    return None if value is None else LogPartition(value, 0.0, np.inf, value, True)


def estimate_log_partition(
    model: BoundModel,
    mixture: Mixture,
    rows: Rows,
    rng: np.random.Generator,
    n_chains: int = CONFIG.forward_chains,
    n_temperatures: int | None = None,
) -> LogPartition:
    """With no `n_temperatures`, it takes as many as it needs, within the budget."""
    base = add_spurious_components(model, mixture, rows, CONFIG.search_chains, rng)
    annealer = initial = Annealer.from_mixture(model.confine_chains(), base, rng)
    log_density, strata = model.log_density(rows).mean(), model.normalized_strata
    if strata:  # a chain that is confined to the outliers could not return to the mixture
        rows = rows[strata.classify(rows) < len(strata) - 1]
        rows = rows or draw_near_clusters(model, mixture, CONFIG.reverse_rows, rng)
    origins, origin_weights = _select_origins(rows, mixture, rng)
    lengths = [n_temperatures] if n_temperatures else _list_lengths(n_chains * model.n_weights)
    for attempt, length in enumerate(lengths, 1):
        components = resample(annealer.base.weights, n_chains, rng)
        chains = annealer.run_forward(components, n_steps := STEPS_PER_TEMPERATURE * length, rng)
        forward = chains.weigh_strata(model)
        value, stderr = forward.log_z, float(forward.weights.std(ddof=1) * np.sqrt(n_chains))

        # Averaged row by row, so that one in a mode which the forward chains missed shows.
        adapted = annealer.with_weights(annealer.estimate_component_masses(components, forward))
        copies = origins[np.arange(len(origins)).repeat(2 * attempt)]
        by_chain = adapted.run_reverse(copies, n_steps, rng).reshape(len(origins), -1)
        by_row = -logsumexp(by_chain, 1, 1 / by_chain.shape[1])
        if strata:
            value, stderr = _average_offset_errors(strata, annealer.base, chains, rows, rng)
            by_row += _compute_shifts(strata, adapted.base, rng)[strata.classify(origins)]
            # The outliers' mass is not normalised, so any excess of it adds to Z.
            excess = max(forward.log_z, 0)
            value, by_row = value + excess, by_row + excess
        reverse, n_effective = float(origin_weights @ by_row), forward.n_effective

        if forward.weights[components >= len(mixture)].sum() > CONFIG.max_spurious_mass:
            return LogPartition(value, np.inf, n_effective, reverse, False)
        tolerance = CONFIG.relative_tolerance * abs(log_density - value)
        do_agree = abs(reverse - value) <= np.clip(tolerance, *CONFIG.tolerance_limits)
        if is_reliable := bool(do_agree and n_effective >= CONFIG.min_effective_samples):
            break
        annealer = initial.with_weights(0.3 * initial.base.weights + 0.7 * adapted.base.weights)
    return LogPartition(value, stderr, n_effective, reverse, is_reliable)


def _compute_shifts(strata: Strata, base: Mixture, rng: np.random.Generator) -> np.ndarray:
    """What turns a confined chain's estimate into the error in its stratum's offset.

    The chain estimates log(Z[s] / q(s)), where q(s) is the stratum's mass under `base`.
    """
    draws = base.draw(resample(base.weights, CONFIG.search_chains, rng), rng)
    counts = np.bincount(strata.classify(draws), minlength=len(strata)).clip(0.5)
    return strata.offsets + np.log(counts / len(draws) / strata.frequencies)


def _average_offset_errors(
    strata: Strata, base: Mixture, chains: Particles, rows: Rows, rng: np.random.Generator
) -> tuple[float, float]:
    """Each stratum has its own Z, so "log Z" is the mean over `rows` of the error in their offsets.

    It returns that mean, and its standard error.
    """
    labels = strata.classify(chains.rows)
    counts = np.bincount(labels, minlength=len(strata))
    log_means = chains.sum_by_group(labels, len(strata)) + np.log(len(labels) / counts.clip(1))
    # Where there is no chain, the stored estimate stands.
    errors = np.where(counts > 0, log_means + _compute_shifts(strata, base, rng), 0)
    fractions = np.bincount(strata.classify(rows), minlength=len(strata)) / len(rows)
    deviations = np.exp(chains.log_weights - log_means[labels]) - 1
    variance = np.square(deviations).sum() / max(len(labels) - np.count_nonzero(counts), 1)
    return float(fractions @ errors), float(variance * (fractions**2 / counts.clip(1)).sum()) ** 0.5


def _list_lengths(flops_per_step: int) -> list[int]:
    def count_flops(length: int) -> int:
        return 4 * STEPS_PER_TEMPERATURE * length * flops_per_step

    lengths = CONFIG.temperature_counts
    first, *others = lengths[count_flops(lengths[1]) <= CONFIG.cheap_flop_count :]
    return [first, *(length for length in others if count_flops(length) <= CONFIG.max_flop_count)]


def _select_origins(
    rows: Rows, mixture: Mixture, rng: np.random.Generator
) -> tuple[Rows, np.ndarray]:
    """A row from each cluster, more from the larger ones, and the fraction that each stands for."""
    labels = mixture.classify(rows)
    order, sizes = np.argsort(labels, kind="stable"), np.bincount(labels)
    starts = (sizes.cumsum() - sizes)[sizes > 0]
    others = resample(np.ones(len(rows)), max(CONFIG.reverse_rows - len(starts), 1), rng)
    indices = order[np.r_[starts, others]]
    weights = sizes / len(rows) / np.bincount(labels[indices]).clip(1)
    return rows[indices], weights[labels[indices]]
