"""A population of weighted chains, which stands for a distribution."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import logsumexp, softmax

from complexcell.models.bound import BoundModel
from complexcell.models.rows import Rows
from complexcell.models.strata import OUTLIERS


@dataclass(frozen=True)
class Particles:
    """The mean of the weights estimates Z."""

    rows: Rows
    log_weights: np.ndarray

    @classmethod
    def concatenate(cls, parts: list[Self]) -> Self:
        rows = Rows(np.concatenate([part.rows.values for part in parts]), parts[0].rows.layer)
        return cls(rows, np.concatenate([part.log_weights for part in parts]))

    @property
    def weights(self) -> np.ndarray:
        return softmax(self.log_weights)

    @property
    def log_z(self) -> float:
        return float(logsumexp(self.log_weights) - np.log(len(self.rows)))

    @property
    def n_effective(self) -> float:
        return float(1 / np.square(self.weights).sum())

    def sum_by_group(self, labels: np.ndarray, group_count: int) -> np.ndarray:
        """log of the part of Z that lies in each group, or -inf where it has no chain."""
        totals = np.full(group_count, -np.inf)
        np.logaddexp.at(totals, labels, self.log_weights)
        return totals - np.log(len(self.rows))

    def weigh_strata(self, model: BoundModel) -> Self:
        """From the weights of `model.confine_chains()` to those of `model`.

        Each stratum gets exactly its frequency, but for the outliers, which keep their offset.
        """
        if not (strata := model.normalized_strata):
            return self
        labels = strata.classify(self.rows)
        offsets = np.log(strata.frequencies) - self.sum_by_group(labels, len(strata))
        offsets[OUTLIERS] = strata.offsets[OUTLIERS]
        return replace(self, log_weights=self.log_weights + offsets[labels])
