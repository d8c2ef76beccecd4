"""Finding the strata between which a model's chains seldom move, and normalising each."""

from dataclasses import replace

import numpy as np

from complexcell.inference.config import CONFIG
from complexcell.inference.enumeration import enumerate_states
from complexcell.inference.particles import Particles
from complexcell.models.bound import BoundModel, compute_checksum
from complexcell.models.mixture import Mixture
from complexcell.models.rows import Rows
from complexcell.models.strata import OUTLIERS, Strata


def find_strata(
    model: BoundModel, mixture: Mixture, rows: Rows, min_retention: float, seed: int
) -> Strata | None:
    """Groups of components, each of which retains enough of its rows' chains for a few steps.

    None if the chains mix so well that all the components form one group.
    """
    scores = mixture.compute_log_joint(rows).max(axis=1)
    low, median = np.quantile(scores, [CONFIG.tail_fraction, 0.5])
    strata = Strata.from_mixture(mixture, min_log_joint=low - max((median - low) / 2, 1))
    initial, final = map(strata.classify, (rows, model.run_chains(rows, CONFIG.mixing_steps, seed)))
    transitions = np.zeros((len(strata),) * 2)
    np.add.at(transitions, (initial, final), 1)
    if not (labels := merge_components(transitions[:-1, :-1], min_retention)).any():
        return None
    labels = np.r_[labels, labels.max() + 1]
    counts = np.bincount(labels[initial], minlength=labels.max() + 1).clip(0.5)
    return replace(strata, labels=labels, frequencies=counts / counts.sum(), offsets=0 * counts)


def merge_components(transitions: np.ndarray, min_retention: float) -> np.ndarray:
    """Each component's group, from the counts of chains that went from one to another.

    The group that retains the fewest of its chains joins that with which it exchanges the most.
    """
    labels = np.arange(len(transitions))
    while True:
        groups, labels = np.unique(labels, return_inverse=True)
        membership = np.eye(len(groups))[labels]
        counts = membership.T @ transitions @ membership
        retention = np.diag(counts) / counts.sum(axis=1).clip(1)
        if retention[source := retention.argmin()] > min_retention or len(groups) == 1:
            return labels
        exchanges = counts[source] + counts[:, source]
        exchanges[source] = -1
        labels[labels == source] = exchanges.argmax()


def normalize_strata(model: BoundModel, particles: Particles) -> BoundModel:
    """With the offsets that give each stratum its frequency. `particles` are confined chains."""
    if (strata := model.strata) is None:
        return model
    if (states := enumerate_states(model.layer)) is not None:
        log_densities = replace(model, density_precision=np.float64).log_density(states)
        particles = Particles(states, log_densities + np.log(len(states)))
    log_zs = particles.sum_by_group(strata.classify(particles.rows), len(strata))
    offsets = np.log(strata.frequencies) - log_zs
    # Annealing can miss most of the outliers' mass, or a whole stratum, so those are never raised.
    is_uncertain = np.isinf(offsets)
    is_uncertain[OUTLIERS] = True
    offsets[is_uncertain] = offsets[is_uncertain].clip(max=offsets[~is_uncertain].min())
    checksum = compute_checksum(model.arrays)
    strata = replace(strata, offsets=offsets, checksum=checksum, is_confining=False)
    return replace(model, strata=strata)
