"""The end of the auto recipe: stratify the trained model, and compare it with its rows.

Chains seldom cross between far modes, so training cannot see how much mass each has, and may leave
nearly all of it on one. Normalising each stratum gives it its frequency in the data, with no loop
that could fail to converge.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from complexcell.inference.annealing import Annealer
from complexcell.inference.posterior import Posterior
from complexcell.inference.spurious import add_spurious_components
from complexcell.inference.stratification import find_strata, normalize_strata
from complexcell.models.bound import BoundModel
from complexcell.models.mixture import Mixture
from complexcell.models.rows import Rows
from complexcell.seeding import next_seed
from complexcell.training.config import AutoConfig
from complexcell.training.damping import decompose_moments
from complexcell.training.diagnostics import Diagnostics


@dataclass(frozen=True)
class Finalizer:
    config: AutoConfig
    mixture: Mixture
    n_updates: int
    trains_biases: bool
    rng: np.random.Generator

    def run(
        self, model: BoundModel, rows: Rows, held_out: Rows | None
    ) -> tuple[BoundModel, Diagnostics]:
        config, mixture, rng = self.config, self.mixture, self.rng
        # Chains and steps each grow as the square root, so the work is in proportion to training's.
        scale = math.ceil(min(self.n_updates, config.update_limits[1]) ** 0.5)
        n_chains = min(math.ceil(config.chain_factor * scale), config.max_chains)
        posterior = Posterior(model, lambda: mixture, rng, n_steps=32)
        complete = posterior.draw(rows.draw_representatives(4 * n_chains))

        strata = find_strata(model, mixture, complete, config.min_retention, next_seed(rng))
        model = replace(model, strata=strata)
        if strata and self.trains_biases:
            labels = strata.classify(complete)
            model = self._match_means(model, labels, complete, n_chains // 2, 2 * scale)
        base = add_spurious_components(model, mixture, complete, n_chains, rng)
        annealer = Annealer.from_mixture(model, base, rng)
        particles = annealer.run_population(n_chains, 6 * scale if strata else scale, rng)
        posterior = replace(posterior, model=(model := normalize_strata(model, particles)))
        return model, Diagnostics.measure(posterior, particles, complete, held_out, rows.marginals)

    def _match_means(
        self, model: BoundModel, labels: np.ndarray, rows: Rows, n_chains: int, iteration_count: int
    ) -> BoundModel:
        """Damped Newton steps on alpha, in which the stratified log-likelihood is concave.

        Its Hessian is minus the covariance within strata, of which the main directions are enough.
        """
        x, config = rows.to_numpy().astype(np.float32), self.config
        target = x.mean(axis=0, dtype=float)
        for label in np.unique(labels):
            x[labels == label] -= x[labels == label].mean(axis=0)
        variances, directions = decompose_moments(x, config.newton_rank)
        gains = 1 / (variances + config.newton_ridge)  # the last serves all other directions too
        order = np.argsort(labels, kind="stable")
        chains = rows[order[rows.draw_spaced_indices(n_chains, self.rng)]]
        for iteration in range(iteration_count):
            chains = model.run_chains(chains, 4, next_seed(self.rng))
            gradient = target - chains.to_numpy().mean(axis=0)
            projections = np.einsum("ki,i->k", directions, gradient) * (gains - gains[-1])
            step = gains[-1] * gradient + np.einsum("k,ki->i", projections, directions)
            rate = config.newton_rate * min(2 * (1 - iteration / iteration_count), 1)
            model = model.shift_alpha(rate * step)
        return model
