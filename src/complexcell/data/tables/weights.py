"""Weights that keep a family's many near copies from outweighing the rest."""

import numpy as np

from complexcell.data.arrays.matrices import split_rows
from complexcell.errors import InputError

MIN_IDENTITY = 0.8  # the fraction of the columns in which two rows must agree
MAX_ROWS = 200_000  # the time grows with their square


def compute_similarity_weights(codes: np.ndarray) -> np.ndarray:
    """One over the number of rows that are like each, itself included."""
    if len(codes) > MAX_ROWS:
        raise InputError(
            f"data.weights is similarity, which takes up to {MAX_ROWS:,} rows, not {len(codes):,}."
        )
    units = np.hstack([column[:, None] == np.unique(column) for column in codes.T])
    neighbour_counts, parts = np.zeros(len(codes)), list(split_rows(units, 2048))
    for i, first in enumerate(parts):
        for second in parts[i:]:
            is_similar = (
                units[first].astype("f4") @ units[second].astype("f4").T
                >= MIN_IDENTITY * codes.shape[1] - 1e-3
            )
            neighbour_counts[first] += is_similar.sum(axis=1)
            neighbour_counts[second] += is_similar.sum(axis=0) * (second != first)
    return 1 / neighbour_counts
