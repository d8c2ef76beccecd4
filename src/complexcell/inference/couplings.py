"""How strongly a model couples each pair of columns, beyond what the other columns explain."""

import numpy as np

from complexcell.models.bound import BoundModel
from complexcell.models.rows import Rows

BLOCK_SIZE = 64  # columns


def compute_couplings(model: BoundModel, rows: Rows) -> np.ndarray:
    """For each pair, the Frobenius norm of their states' couplings, in the zero-sum gauge.

    A coupling is the second derivative of log P in two units, averaged over the rows.
    """
    layer, u = model.layer, model.evaluate(model.model_class.outputs, rows)
    curvature = model.model_class.curvature(model.arrays, u, model.hidden_means(rows))
    # A bit's two states lie half its weight above and below their mean.
    centred = model.filters - layer.expand_to_units(
        layer.reduce_to_columns(model.filters) / layer.sizes
    )
    centred = np.where(layer.expand_to_units(layer.is_bit), model.filters / 2**0.5, centred)
    right, parts = curvature @ centred, []
    for first in range(0, len(layer.sizes), BLOCK_SIZE):
        starts = layer.starts[first : first + BLOCK_SIZE]
        sizes = layer.sizes[first : first + BLOCK_SIZE]
        couplings = centred[:, starts[0] : starts[0] + sizes.sum()].T @ right
        parts.append(np.add.reduceat(layer.reduce_to_columns(couplings**2), starts - starts[0]))
    strengths = np.triu(np.sqrt(np.concatenate(parts)), 1)
    return strengths + strengths.T


def subtract_average_product(strengths: np.ndarray) -> np.ndarray:
    """Dunn, Wahl and Gloor's (2008) correction, for columns that are coupled a little to all."""
    if len(strengths) < 3 or not (totals := strengths.sum(axis=0)).any():
        return strengths
    expected = np.outer(totals, totals) / totals.sum() * len(totals) / (len(totals) - 1)
    return (strengths - expected) * (1 - np.eye(len(totals)))
