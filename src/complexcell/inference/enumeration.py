"""Exact sums, where there are few states."""

import numpy as np
from scipy.special import logsumexp

from complexcell.models.bound import BoundModel
from complexcell.models.layer import Layer
from complexcell.models.rows import Rows, split_blocks

MAX_STATES = 2**20


def count_completions(rows: Rows) -> np.ndarray:
    """The ways to complete each row. A float, since there may be very many."""
    masks = (rows[block].get_missing_mask() for block in split_blocks(len(rows), rows.n_units))
    bit_counts = [np.einsum("rc,c->r", mask, np.log2(rows.layer.n_states)) for mask in masks]
    return np.exp2(np.concatenate(bit_counts).clip(max=100)).round()


def enumerate_completions(rows: Rows) -> Rows:
    """Every way to complete the first row, then the second, and so on."""
    layer = rows.layer
    counts = count_completions(rows).astype(int)
    is_missing = rows.get_missing_mask()
    states = layer.decode(rows.to_numpy()).astype(np.int16).repeat(counts, axis=0)
    indices = np.arange(counts.sum()) - (counts.cumsum() - counts).repeat(counts)
    for column in np.flatnonzero(is_missing.any(axis=0)):
        mask = is_missing[:, column].repeat(counts)
        indices[mask], states[mask, column] = divmod(indices[mask], layer.n_states[column])
    return Rows.from_states(states, layer)


def enumerate_states(layer: Layer) -> Rows | None:
    """None if there are too many."""
    if np.log2(layer.n_states).sum() > np.log2(MAX_STATES):
        return None
    if layer.is_binary:
        return Rows(np.arange(2**layer.n_units, dtype=np.uint64)[:, None], layer)
    return enumerate_completions(Rows.from_states(np.full((1, len(layer.sizes)), -1), layer))


def compute_exact_log_z(model: BoundModel) -> float | None:
    """None, unless a layer is small."""
    if (states := enumerate_states(model.layer)) is not None:
        return float(logsumexp(model.log_density(states)))
    hidden_states = enumerate_states(Layer.from_bit_count(model.n_hidden))
    if hidden_states is None or model.strata:  # strata couple the visible units, even given h
        return None
    return model.model_class.sum_over_hidden(model.arrays, model.layer, hidden_states)
