"""A partition of all states into strata, within each of which a model is normalised.

    P(x) = frequency[s(x)] exp(-F(x)) / Z[s(x)]

s(x) is the stratum of the component that gives x the highest linear score, and Z[s] is the sum of
exp(-F) over stratum s. So log P gains an offset, log(frequency / Z), that is constant in a stratum.
The last component has a constant score. It takes the outliers, and is the last stratum by itself.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from complexcell.backends.matrices import Bits, Indices, Reals
from complexcell.backends.program import Program
from complexcell.backends.state import State
from complexcell.blas import limit_blas_threads
from complexcell.models.layer import Layer
from complexcell.models.mixture import Mixture
from complexcell.models.rows import Rows, split_blocks

# Sums of its multiples are exact in float32, so every device assigns a row to the same stratum.
SCORE_RESOLUTION = 2.0**-6
OUTLIERS = -1  # the index of their stratum
FORBIDDEN = -1e30  # a log-ratio that is never accepted


@dataclass(frozen=True)
class Strata:
    weights: np.ndarray  # the components' scores are x @ weights + biases
    biases: np.ndarray
    labels: np.ndarray  # the stratum of each component
    frequencies: np.ndarray  # of each stratum
    offsets: np.ndarray
    checksum: int | None = None  # of the parameters for which `offsets` give `frequencies`
    is_confining: bool = True  # whether chains stay in their stratum, and `offsets` are left out

    @classmethod
    def from_mixture(cls, mixture: Mixture, min_log_joint: float) -> Self:
        """A stratum for each component, and one for the states that all score below the minimum."""
        biases = np.log(mixture.weights) - mixture.log_normalizers.sum(axis=1)
        weights = _quantize(np.c_[mixture.logits.T, np.zeros(mixture.layer.n_units)])
        biases = _quantize(np.r_[biases, min_log_joint])
        return cls(
            weights,
            biases,
            np.arange(len(biases)),
            np.r_[mixture.weights, 0],
            np.zeros(len(biases)),
        )

    def __len__(self) -> int:
        return len(self.frequencies)

    def classify(self, rows: Rows) -> np.ndarray:
        """The stratum of each complete row."""
        batches = (rows[block].to_numpy() for block in split_blocks(len(rows), rows.n_units // 8))
        with limit_blas_threads():
            components = [(x @ self.weights + self.biases).argmax(axis=1) for x in batches]
        return self.labels[np.concatenate(components)]

    def upload(self, state: State) -> StratumExpert:
        if self.is_confining:
            offsets = np.zeros((len(self.labels), 1))
            log_ratios = np.where(self.labels[:, None] == self.labels, 0, FORBIDDEN)
        else:
            offsets = self.offsets[self.labels, None]
            log_ratios = offsets.T - offsets
        return StratumExpert(
            weights=state.reals("strata weights", self.weights.shape, self.weights),
            biases=state.reals("strata biases", (1, len(self.biases)), self.biases),
            offsets=state.reals("strata offsets", offsets.shape, offsets),
            log_ratios=state.reals("strata log-ratios", log_ratios.shape, log_ratios),
            spans=Layer(np.array([len(self.labels)])).upload(state, "strata").spans,
        )


def _quantize(array: np.ndarray) -> np.ndarray:
    return (np.round(array / SCORE_RESOLUTION) * SCORE_RESOLUTION).astype(np.float32)


@dataclass(frozen=True)
class StratumExpert:
    """Strata on a device."""

    weights: Reals
    biases: Reals
    offsets: Reals  # of each component
    log_ratios: Reals  # of a move from the row's component to the column's
    spans: Indices

    def compute_offsets(self, p: Program, scores: Reals) -> Reals:
        """`scores` is the product of some states and `weights`."""
        return p.product(self._classify(p, scores), self.offsets)

    def compute_log_ratios(self, p: Program, current: Bits, proposal: Bits) -> Reals:
        source, target = (
            self._classify(p, p.product(x, self.weights)) for x in (current, proposal)
        )
        return p.dot(target, p.product(source, self.log_ratios))

    def _classify(self, p: Program, scores: Reals) -> Bits:
        return p.argmax(p.add(scores, self.biases), self.spans)
