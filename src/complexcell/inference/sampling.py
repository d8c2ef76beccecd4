"""New samples, which start from no rows."""

from collections.abc import Callable

import numpy as np
from scipy.special import softmax

from complexcell.inference.annealing import Annealer
from complexcell.inference.config import CONFIG
from complexcell.inference.enumeration import enumerate_states
from complexcell.inference.particles import Particles
from complexcell.inference.spurious import add_spurious_components
from complexcell.models.bound import BoundModel
from complexcell.models.mixture import Mixture
from complexcell.models.rows import Rows, resample
from complexcell.seeding import next_seed


def draw_samples(
    model: BoundModel,
    get_mixture: Callable[[], Mixture],
    row_count: int,
    n_steps: int,
    rng: np.random.Generator,
) -> tuple[Rows, float]:
    """New rows, and their effective sample size."""
    if (states := enumerate_states(model.layer)) is not None:
        probabilities = softmax(model.log_density(states))
        return states[rng.choice(len(states), row_count, p=probabilities)], row_count
    mixture, confined = get_mixture(), model.confine_chains()
    reference_rows = draw_near_clusters(model, mixture, CONFIG.reference_rows, rng)
    base = add_spurious_components(model, mixture, reference_rows, CONFIG.min_population, rng)
    annealer = Annealer.from_mixture(confined, base, rng)
    population_count = -(-row_count // CONFIG.max_population)
    size = max(-(-row_count // population_count), CONFIG.min_population)
    final_steps = int(CONFIG.decorrelation_fraction * n_steps)
    populations = [
        annealer.run_population(size, n_steps - final_steps, rng) for _ in range(population_count)
    ]
    particles = Particles.concatenate(populations).weigh_strata(model)
    selected = particles.rows[rng.permutation(resample(particles.weights, row_count, rng))]
    return confined.run_chains(selected, final_steps, next_seed(rng)), particles.n_effective


def draw_near_clusters(
    model: BoundModel, mixture: Mixture, row_count: int, rng: np.random.Generator
) -> Rows:
    """States of the model that stand in for its training rows, which it does not keep."""
    initial = mixture.draw(resample(mixture.weights, row_count, rng), rng)
    return model.run_chains(initial, CONFIG.burn_in_steps, next_seed(rng))


def guess_mixture(model: BoundModel, logits: np.ndarray) -> Mixture:
    """Without training rows, it is fitted to chains from `logits`, their opposite and zero."""
    initial = Mixture.from_logits(model.layer, np.array([logits, 0 * logits, -logits]))
    rng = np.random.default_rng(0)
    return Mixture.fit(draw_near_clusters(model, initial, 3 * CONFIG.min_population, rng))
