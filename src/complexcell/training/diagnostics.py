"""How a trained model compares with its training rows, and with independent columns."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from complexcell.inference.particles import Particles
from complexcell.inference.posterior import Posterior
from complexcell.models.mixture import Mixture
from complexcell.models.rows import Marginals, Rows
from complexcell.seeding import next_seed

SCORED_ROWS = 1_000
MAX_COLUMN_ERROR = 0.06  # beyond sampling error
NEGLIGIBLE_GAIN, CLEAR_GAIN = 0.002, 0.03  # as fractions of the baseline's log-likelihood


@dataclass(frozen=True)
class Diagnostics:
    column_error: float  # the largest difference in a unit's mean, between samples and rows
    sampling_error: float  # how large chance alone would make that
    baseline_loss: float  # minus the log-likelihood of independent columns, in nats a row
    training_gain: float  # over independent columns
    held_out_gains: np.ndarray | None  # for each row

    @classmethod
    def measure(
        cls,
        posterior: Posterior,
        particles: Particles,
        rows: Rows,
        held_out: Rows | None,
        marginals: Marginals,
    ) -> Self:
        """`rows` are complete, and `particles` are confined to any strata of the model."""
        particles = particles.weigh_strata(model := posterior.model)
        # Resampling left copies of some chains, which a few steps move apart.
        samples = model.confine_chains().run_chains(particles.rows, 10, next_seed(posterior.rng))
        means = np.einsum("r,ri->i", particles.weights, samples.to_numpy())
        column_error = abs(means - rows.to_numpy().mean(axis=0)).max()
        variance = (1 / particles.n_effective + 1 / len(rows)) / 4
        sampling_error = np.sqrt(2 * np.log(2 * rows.n_units) * variance)
        baseline = Mixture.from_logits(model.layer, marginals.logits[None])

        def compute_gains(split: Rows) -> np.ndarray:
            split = split.subsample(SCORED_ROWS)
            return (
                posterior.log_density(split)
                - particles.log_z
                - baseline.compute_log_joint(split).ravel()
            )

        loss = -baseline.compute_log_joint(rows.subsample(SCORED_ROWS)).mean()
        held_out_gains = None if held_out is None else compute_gains(held_out)
        return cls(column_error, sampling_error, loss, compute_gains(rows).mean(), held_out_gains)

    @property
    def is_worse_than_baseline(self) -> bool:
        return self.training_gain < -CLEAR_GAIN * self.baseline_loss

    def list_warnings(self) -> list[str]:
        messages = []
        if self.column_error > MAX_COLUMN_ERROR + self.sampling_error:
            messages.append(
                "The model's samples do not match its training rows: one column's mean is off by "
                f"{self.column_error:.2f}. Train it with more n_updates or more weight_decay."
            )
        if (gains := self.held_out_gains) is None:
            return messages
        # A few unlucky rows are no evidence against a model with a clear training gain.
        has_clear_gain = self.training_gain > CLEAR_GAIN * self.baseline_loss
        margin = 2 * gains.std() / len(gains) ** 0.5 if has_clear_gain else 0
        if gains.mean() + margin <= NEGLIGIBLE_GAIN * self.baseline_loss:
            messages.append(
                "On held-out rows, the model is no better than independent columns "
                f"({gains.mean():+.2f} nats a row). {self._explain_gain(gains.mean())}"
            )
        return messages

    def _explain_gain(self, held_out_gain: float) -> str:
        if self.is_worse_than_baseline:
            return (
                "It fits even its training rows badly. Lower the rates, or leave them and "
                "`persistent` to the recipe."
            )
        if self.training_gain - held_out_gain > CLEAR_GAIN * self.baseline_loss:
            return "It overfits. Give it more rows, a larger weight_decay or fewer hidden units."
        return (
            "The columns may really be independent. If not, it needs more n_updates or less "
            "weight_decay."
        )
