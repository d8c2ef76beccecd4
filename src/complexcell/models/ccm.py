"""The complex-cell model: -E = alpha.x + h.(gamma + V^T u^2), where u = J x."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from complexcell.backends.matrices import Bits, Reals
from complexcell.backends.program import Program, Statistic
from complexcell.models.base import Arrays, Harmonium, Input, Parameter, Temper, identity
from complexcell.models.layer import Units
from complexcell.models.strata import StratumExpert
from complexcell.settings import ResolvedComplexCellSettings, ResolvedSettings


@dataclass(frozen=True)
class ComplexCells(Harmonium):
    visible: Units
    strata: StratumExpert | None
    J: Reals
    V: Reals
    alpha: Reals
    gamma: Reals

    IS_LINEAR: ClassVar = False  # it couples pairs of columns
    PARAMETERS: ClassVar = {
        "J": Parameter(("n_filters", "n_pixels"), "filters"),
        "V": Parameter(("n_filters", "n_hidden"), "pooling"),
        "alpha": Parameter(("n_pixels",), "bias"),
        "gamma": Parameter(("n_hidden",), "bias"),
    }

    @classmethod
    def initialize_arrays(
        cls, settings: ResolvedSettings, alpha: np.ndarray, rng: np.random.Generator
    ) -> Arrays:
        assert isinstance(settings, ResolvedComplexCellSettings)
        n_hidden, n_filters = settings.n_hidden, settings.n_filters or settings.n_hidden
        # The identity, wrapped around when V is not square, so that nothing starts unconnected.
        j, k = np.indices((n_filters, n_hidden), sparse=True)
        connected = (j - k) % min(n_filters, n_hidden) == 0
        signs = np.where(np.arange(n_hidden) < round(settings.negative_pooling * n_hidden), -1, 1)
        return {
            "J": rng.normal(0, settings.initial_scale, (n_filters, len(alpha))),
            "V": settings.initial_pooling * connected * signs,
            "alpha": alpha,
            "gamma": settings.initial_hidden_bias * signs,
        }

    @classmethod
    def curvature(cls, arrays: Arrays, u: np.ndarray, m: np.ndarray) -> np.ndarray:
        V = arrays["V"].astype(float)
        pooled = sum(
            (outputs[:, None] * V * variances) @ (outputs[:, None] * V).T
            for outputs, variances in zip(u, m * (1 - m), strict=True)
        )
        return 2 * np.diag(V @ m.mean(axis=0)) + 4 * pooled / len(u)

    def drive(self, p: Program, u: Reals) -> Reals:
        return p.product(p.multiply(u, u), self.V)

    def resample_visible(
        self, p: Program, x: Bits, h: Bits, temper: Temper = identity, reverse: bool = False
    ) -> Bits:
        # The squares couple the visible units, so drawing all at once would sample another model.
        return self.visible.sweep(p, x, temper(self._gains(p, h)), self.J, self.alpha, reverse)

    def statistics(self, p: Program, x: Bits) -> dict[str, Statistic]:
        u, m = self.outputs(p, x), self.hidden_means(p, x)
        return {
            "J": Statistic(x, p.multiply(self._gains(p, m), u, 2)),
            "V": Statistic(p.multiply(u, u), m),
            "alpha": Statistic(x),
            "gamma": Statistic(m),
        }

    def code(self, p: Program, x: Input) -> Reals:
        return p.multiply(self._gains(p, self.hidden_means(p, x)), p.absolute(self.outputs(p, x)))

    def responses(self, p: Program, x: Input) -> tuple[Reals, Reals]:
        signed = p.multiply(self._gains(p, self.hidden_means(p, x)), self.outputs(p, x))
        return self.code(p, x), signed

    def _gains(self, p: Program, h: Input) -> Reals:
        """V h: how much each filter's square counts."""
        return p.product(h, p.transpose(self.V))
