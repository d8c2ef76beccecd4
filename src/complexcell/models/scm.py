"""The simple-cell model, a binary restricted Boltzmann machine: -E = alpha.x + h.(beta + W x)."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy.special import logsumexp

from complexcell.backends.matrices import Bits, Reals
from complexcell.backends.program import Program, Statistic
from complexcell.models.base import Arrays, Harmonium, Input, Parameter, Temper, identity
from complexcell.models.layer import Layer, Units
from complexcell.models.rows import Rows, split_blocks
from complexcell.models.strata import StratumExpert
from complexcell.settings import ResolvedSettings


@dataclass(frozen=True)
class SimpleCells(Harmonium):
    visible: Units
    strata: StratumExpert | None
    W: Reals
    alpha: Reals
    beta: Reals

    IS_LINEAR: ClassVar = True
    PARAMETERS: ClassVar = {
        "W": Parameter(("n_hidden", "n_pixels"), "filters"),
        "alpha": Parameter(("n_pixels",), "bias"),
        "beta": Parameter(("n_hidden",), "bias"),
    }

    @classmethod
    def initialize_arrays(
        cls, settings: ResolvedSettings, alpha: np.ndarray, rng: np.random.Generator
    ) -> Arrays:
        return {
            "W": rng.normal(0, settings.initial_scale, (settings.n_hidden, len(alpha))),
            "alpha": alpha,
            "beta": np.full(settings.n_hidden, settings.initial_hidden_bias),
        }

    @classmethod
    def sum_over_hidden(cls, arrays: Arrays, layer: Layer, hidden_states: Rows) -> float:
        def log_density(h: np.ndarray) -> np.ndarray:
            logits = arrays["alpha"] + h @ arrays["W"]
            return h @ arrays["beta"] + layer.compute_log_normalizers(logits).sum(axis=1)

        parts = (
            hidden_states[block].to_numpy()
            for block in split_blocks(len(hidden_states), layer.n_units)
        )
        return float(logsumexp([logsumexp(log_density(h.astype(float))) for h in parts]))

    @classmethod
    def curvature(cls, arrays: Arrays, u: np.ndarray, m: np.ndarray) -> np.ndarray:
        return np.diag((m * (1 - m)).mean(axis=0))

    def drive(self, p: Program, u: Reals) -> Reals:
        return u

    def resample_visible(
        self, p: Program, x: Bits, h: Bits, temper: Temper = identity, reverse: bool = False
    ) -> Bits:
        return self.visible.draw(p, temper(p.product(h, p.transpose(self.W))), self.alpha)

    def statistics(self, p: Program, x: Bits) -> dict[str, Statistic]:
        m = self.hidden_means(p, x)
        return {"W": Statistic(x, m), "alpha": Statistic(x), "beta": Statistic(m)}

    def code(self, p: Program, x: Input) -> Reals:
        return self.outputs(p, x)

    def responses(self, p: Program, x: Input) -> tuple[Reals, Reals]:
        return self.outputs(p, x), self.hidden_means(p, x)
