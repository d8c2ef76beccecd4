"""Annealed importance sampling (Neal, 2001), from a mixture to a model.

A chain's state is both layers, x and h, and a component z of the base distribution q, under which
all the units are independent. At the inverse temperature b,

    P(x, h, z) ~ weight(z) q(x, h | z)^(1 - b) exp(-b E(x, h)).

Gibbs steps move all three, and the importance weights sum over z. So they are unbiased whether or
not chains cross between the modes, and they give each mode its mass under the model.
"""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self

import numpy as np
from scipy.special import logit, softmax

from complexcell.backends.matrices import Bits, Reals
from complexcell.backends.program import Program
from complexcell.inference.config import CONFIG
from complexcell.inference.particles import Particles
from complexcell.models.bound import BoundModel
from complexcell.models.layer import Layer
from complexcell.models.mixture import Mixture
from complexcell.models.rows import Rows, resample
from complexcell.seeding import next_seed


@dataclass(frozen=True)
class Annealer:
    model: BoundModel
    base: Mixture
    hidden_means: np.ndarray  # a row for each component

    @classmethod
    def from_mixture(cls, model: BoundModel, mixture: Mixture, rng: np.random.Generator) -> Self:
        if len(mixture) == 1:  # a single unit would be taken for a bit
            mixture = mixture.join(mixture, 0.5)
        count, uniform = CONFIG.probe_chains, CONFIG.uniform_fraction
        initial = mixture.draw(np.arange(len(mixture)).repeat(count), rng)
        probes = model.run_chains(initial, CONFIG.probe_steps, next_seed(rng))
        sums = model.hidden_means(probes).reshape(len(mixture), count, -1).sum(axis=1)
        weights = (1 - uniform) * mixture.weights + uniform / len(mixture)
        return cls(model, replace(mixture, weights=weights), (sums + 0.05) / (count + 0.1))

    def run_forward(
        self,
        components: np.ndarray,
        n_steps: int,
        rng: np.random.Generator,
        evidence: np.ndarray | None = None,
    ) -> Particles:
        """A chain from each of these components. `evidence` adds to the logits all the way."""
        chains = AnnealingChains(self, components, _compute_betas(n_steps), rng, evidence)
        return chains.advance(0, chains.length, np.zeros(len(components)))

    def run_reverse(self, rows: Rows, n_steps: int, rng: np.random.Generator) -> np.ndarray:
        """A chain from each row back to the base, and its estimate of log(1 / Z)."""
        chains = AnnealingChains(self, np.zeros(len(rows), int), _compute_betas(n_steps)[::-1], rng)
        chains.state.write("chains", rows.values)
        return chains.advance(0, chains.length, np.zeros(len(rows))).log_weights

    def run_population(self, n_chains: int, n_steps: int, rng: np.random.Generator) -> Particles:
        """Sequential Monte Carlo: the chains are resampled on the way, cluster by cluster."""
        if self._is_confined:  # a stratum without a chain would get no mass
            n_chains = max(n_chains, CONFIG.min_chains_per_component * len(self.base))
        components = resample(self.base.weights, n_chains, rng)
        chains = AnnealingChains(self, components, _compute_betas(n_steps), rng)
        particles = chains.advance(0, 0, np.zeros(n_chains))
        edges = np.unique(np.linspace(0, chains.length, CONFIG.resampling_count + 2, dtype=int))
        for start, stop in pairwise(edges.tolist()):
            log_weights = particles.log_weights
            if start:
                ancestors, log_weights = self._resample_clusters(particles, rng)
                chains.select(ancestors)
            particles = chains.advance(start, stop, log_weights)
        return particles

    def estimate_component_masses(self, components: np.ndarray, particles: Particles) -> np.ndarray:
        """From the chains that began in `components`, shrunk by as much as chance could explain."""
        counts = np.bincount(components, minlength=len(self.base))
        log_weights = particles.log_weights
        sums = np.bincount(components, log_weights - log_weights.mean(), len(counts))
        means, degrees_of_freedom = sums / counts.clip(1), max(len(components) - len(counts), 1)
        within = np.var(log_weights - means[components]) * len(components) / degrees_of_freedom
        between = max(log_weights.var() - within, 1e-9)
        shrunk = means * between / (between + within / counts.clip(1))
        return softmax(np.log(self.base.weights) + shrunk).clip(1e-300)

    def with_weights(self, weights: np.ndarray) -> Self:
        return replace(self, base=replace(self.base, weights=weights))

    @property
    def _is_confined(self) -> bool:
        return bool(self.model.strata and self.model.strata.is_confining)

    def _resample_clusters(
        self, particles: Particles, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """Huber and Kim's (1996) weighted ensemble: each new chain's ancestor and log-weight.

        Within a cluster the weights become equal. However small its mass, it keeps its chains.
        """
        labels = self.base.classify(particles.rows)
        log_masses = particles.sum_by_group(labels, len(self.base))
        fractions = self.base.weights * np.isfinite(log_masses)
        # Confined chains lack the offsets, and so the clusters' masses mean nothing yet.
        by_mass = 0 if self._is_confined else CONFIG.by_mass_fraction
        fractions = (1 - by_mass) * fractions / fractions.sum() + by_mass * softmax(log_masses)
        odds = np.exp(particles.log_weights - log_masses[labels]) * fractions[labels]
        order = np.argsort(labels, kind="stable")
        ancestors = order[resample(odds[order], len(odds), rng)]
        return ancestors, log_masses[labels[ancestors]] - np.log(fractions[labels[ancestors]])


def _compute_betas(n_steps: int) -> np.ndarray:
    """Two steps to a temperature. They are denser towards the model, where chains are slowest."""
    return 1 - np.linspace(1, 0, max(n_steps // 2, 1) + 1) ** CONFIG.path_exponent


class AnnealingChains:
    """Chains on a device, which begin as draws from `components`."""

    def __init__(
        self,
        annealer: Annealer,
        components: np.ndarray,
        betas: np.ndarray,
        rng: np.random.Generator,
        evidence: np.ndarray | None = None,
    ) -> None:
        state, self.model = self.state, _ = annealer.model.load()
        base, n_chains, self.length = annealer.base, len(components), len(betas) - 1
        self.layer, hidden_logits = base.layer, logit(annealer.hidden_means)

        def upload(name: str, values: np.ndarray) -> Reals:
            return state.reals(name, np.atleast_2d(values).shape, values)

        normalizers = base.log_normalizers.sum(axis=1) + np.logaddexp(0, hidden_logits).sum(axis=1)
        self.visible_logits = upload("visible logits", base.logits)
        self.hidden_logits = upload("hidden logits", hidden_logits)
        self.normalizers = upload("normalizers", normalizers)
        self.log_priors = upload("log-priors", np.log(base.weights))
        self.betas, self.complements = upload("betas", betas), upload("complements", 1 - betas)
        self.evidence = upload("evidence", 0 * base.logits[0] if evidence is None else evidence)
        self.x = state.bits("chains", (n_chains, base.layer.n_units))
        self.z = state.bits("z", (n_chains, len(base)), components[:, None] == np.arange(len(base)))
        self.increments = state.reals("increments", (n_chains, 1))  # of the log-weights
        self.components = Layer(np.array([len(base)])).upload(state, "z")
        state.compile(self._draw_initial, next_seed(rng))()
        self._run = state.compile(self._change_temperature, next_seed(rng))

    def advance(self, start: int, stop: int, log_weights: np.ndarray) -> Particles:
        self.state.write("increments", np.zeros(self.increments.shape))
        self._run(stop - start, start)
        rows = Rows(self.state.read_words("chains"), self.layer)
        return Particles(rows, log_weights + self.state.read("increments")[:, 0])

    def select(self, ancestors: np.ndarray) -> None:
        for name in ("chains", "z"):
            self.state.write(name, self.state.read_words(name)[ancestors])

    def _draw_initial(self, p: Program) -> None:
        logits = p.product(self.z, self.visible_logits)
        p.assign(self.x, self.model.visible.draw(p, logits, self.evidence))

    def _change_temperature(self, p: Program) -> None:
        """From the temperature of this pass, at step_offset 0, to the next, at 1."""
        model, x = self.model, self.x

        def temper(of_model: Reals, step_offset: int = 1, of_base: Reals | None = None) -> Reals:
            return p.blend(of_model, of_base, self.betas, step_offset)

        def draw_hidden(x: Bits, z: Bits, step_offset: int) -> Bits:
            drive = model.drive(p, model.outputs(p, x))
            logits = temper(drive, step_offset, p.product(z, self.hidden_logits))
            return p.draw_logistic(logits, temper(model.hidden_bias, step_offset))

        h = draw_hidden(x, self.z, 0)
        log_p = p.add(model.visible_terms(p, x), p.dot(h, model.hidden_log_odds(p, x)))
        of_visible = p.product(x, p.transpose(self.visible_logits))
        of_hidden = p.product(h, p.transpose(self.hidden_logits))
        log_q = p.add(p.add(of_visible, of_hidden), self.normalizers, -1)
        scores = [p.blend(log_q, None, self.complements, t) for t in (0, 1)]
        before, after = (
            p.add(p.log_sum_exp(p.add(scores[t], self.log_priors)), temper(log_p, t))
            for t in (0, 1)
        )
        p.assign(self.increments, p.add(self.increments, p.add(after, before, -1)))

        z = self.components.draw(p, scores[1], self.log_priors)
        alphas = p.add(p.blend(self.visible_logits, None, self.complements, 1), temper(model.alpha))
        given_z = model.with_bias(p.add(p.product(z, alphas), self.evidence))
        # As in `Harmonium.move_chains`, the two steps are a reversible proposal.
        x = given_z.resample_visible(p, x, h, temper)
        x = given_z.resample_visible(p, x, draw_hidden(x, z, 1), temper, bool(model.strata))
        if model.strata:
            x = p.accept(self.x, x, temper(model.strata.compute_log_ratios(p, self.x, x)))
        p.assign(self.x, x)
        p.assign(self.z, z)
