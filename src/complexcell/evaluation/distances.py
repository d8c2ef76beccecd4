"""In how many columns rows differ."""

from collections.abc import Iterator

import numpy as np

from complexcell.models.rows import Rows, split_blocks


def distances(queries: Rows, rows: Rows) -> Iterator[np.ndarray]:
    """To a block of the rows at a time. Only columns that both know count, and stand for all.

    A row of probabilities counts as its likeliest bits.
    """
    layer = queries.layer
    # Where two categories differ, two units do.
    halves = np.where(layer.expand_to_units(layer.is_bit), 1, 0.5).astype(np.float32)
    has_gaps = queries.observed is not None or rows.observed is not None
    a = queries.to_numpy().astype(np.float32)
    a_known = queries.get_observed_mask().astype(np.float32)
    signs = (a_known - 2 * a) * halves
    for block in split_blocks(len(rows), max(len(queries), rows.n_units) // 32):
        b = (rows[block].to_numpy() > 0.5).astype(np.float32)
        if not has_gaps:
            yield signs @ b.T + (a @ halves)[:, None]
            continue
        b_known = rows[block].get_observed_mask().astype(np.float32)
        n_shared = a_known[:, layer.starts] @ b_known[:, layer.starts].T
        n_differing = signs @ b.T + (a * halves) @ b_known.T
        yield len(layer.sizes) * np.where(n_shared, n_differing / n_shared.clip(1), 1)
