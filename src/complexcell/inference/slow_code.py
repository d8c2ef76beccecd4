"""A retrieval code that stresses what the model's own Gibbs chain is slow to change.

A few steps of the chain alter an image's details and keep its kind. So the directions in which
the model's responses move least are those that tell kinds apart, and finding them needs no label.
"""

from collections.abc import Iterable
from functools import partial
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import DTypeLike
from scipy.linalg import eigh

from complexcell.models.bound import BoundModel
from complexcell.models.rows import Rows
from complexcell.vectors import unit_rows

# Chosen on validation data.
N_STEPS = 10
SLOWNESS_POWER = 3
DETAIL_WEIGHT = 1.25

N_CHAINS, BLOCK_SIZE = 16_000, 1_000
RIDGE = 1e-3


class SlowCode(NamedTuple):
    mean: np.ndarray
    scale: np.ndarray
    projection: np.ndarray

    @classmethod
    def learn(cls, model: BoundModel, rows: Rows, seed: int) -> Self:
        subsample = rows.subsample(N_CHAINS)
        initial = subsample[np.arange(N_CHAINS) % len(subsample)]
        final = model.run_chains(initial, N_STEPS, seed)
        blocks = (slice(index, index + BLOCK_SIZE) for index in range(0, N_CHAINS, BLOCK_SIZE))
        respond = partial(model.evaluate, model.model_class.responses)
        return cls.fit((respond(initial[block]), respond(final[block])) for block in blocks)

    @classmethod
    def fit(cls, blocks: Iterable[tuple[np.ndarray, np.ndarray]]) -> Self:
        """From blocks of responses to images, and to the same images `N_STEPS` later."""
        n_rows, origin = 0, None
        sums: np.ndarray = np.zeros(
            ()
        )  # of the responses before, of their squares, and of the responses after
        products: np.ndarray = np.zeros(())
        changes: np.ndarray = np.zeros(())
        for before, after in blocks:
            origin = before.mean(axis=0) if origin is None else origin  # against cancellation
            before, after, n_rows = before - origin, after - origin, n_rows + len(before)
            sums = sums + np.array([before.sum(axis=0), (before**2).sum(axis=0), after.sum(axis=0)])
            both, change = np.concatenate([before, after]), after - before
            products = products + both.T @ both
            changes = changes + change.T @ change
        mean, square, later_mean = sums / n_rows
        deviation, centre = np.sqrt(np.maximum(square - mean**2, 0)), (mean + later_mean) / 2
        scale = np.where(deviation > 1e-6, deviation, 1)
        products -= 2 * n_rows * np.outer(centre, centre)
        for matrix in (products, changes):
            matrix /= 2 * n_rows * np.outer(scale, scale)
        products[np.diag_indices_from(products)] += RIDGE
        eigenvalues, directions = eigh(changes, products, overwrite_a=True, overwrite_b=True)
        autocorrelations = np.clip(1 - eigenvalues, 0, 1)
        return cls(origin + mean, scale, directions * autocorrelations**SLOWNESS_POWER)

    def transform(self, model: BoundModel, rows: Rows, dtype: DTypeLike) -> np.ndarray:
        codes = np.empty((len(rows), 2 * len(self.mean)), dtype)
        for block in (
            slice(index, index + BLOCK_SIZE) for index in range(0, len(rows), BLOCK_SIZE)
        ):
            codes[block] = self.encode(model.evaluate(model.model_class.responses, rows[block]))
        return codes

    def encode(self, responses: np.ndarray) -> np.ndarray:
        """The slow part ranks distant images well. The responses themselves rank close ones."""
        detail = (responses - self.mean) / self.scale
        return np.hstack([unit_rows(detail @ self.projection), DETAIL_WEIGHT * unit_rows(detail)])
