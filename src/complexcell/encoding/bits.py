"""Tables whose columns are all bits, or all the probabilities of bits."""

import numpy as np

from complexcell.backends.state import pack
from complexcell.encoding.inputs import Matrix
from complexcell.errors import InputError
from complexcell.models.layer import Layer
from complexcell.models.rows import Rows, split_blocks, to_dense

TOLERANCE = 1e-6  # scaling to 0..1 can overshoot by a rounding error


def encode_bits(x: Matrix, threshold: float | None = None, name: str = "X") -> Rows:
    """Bits if there is a threshold or only 0 and 1, and otherwise probabilities."""
    layer, is_binary = Layer.from_bit_count(x.shape[1]), True
    packed_blocks, observed_masks = list[np.ndarray](), dict[int, np.ndarray]()
    for block_index, row_slice in enumerate(split_blocks(*x.shape)):
        block = to_dense(x[row_slice])
        is_on = block == 1 if threshold is None else block > threshold
        packed_blocks.append(pack(is_on))
        if threshold is None and np.count_nonzero(is_on) == np.count_nonzero(block != 0):
            continue
        if (is_missing := np.isnan(block)).any():
            observed_masks[block_index] = pack(~is_missing)
        is_valid = np.isfinite(block) if threshold is not None else is_probability(block)
        _check_values(is_valid | is_missing, block, row_slice.start, name)
        is_binary &= threshold is not None or bool((is_on | is_missing | (block == 0)).all())

    observed_mask = None
    if observed_masks:
        full_mask = pack(np.ones((1, layer.n_units), bool))
        masks = [
            observed_masks.get(index, np.broadcast_to(full_mask, packed.shape))
            for index, packed in enumerate(packed_blocks)
        ]
        observed_mask = np.concatenate(masks)
    if is_binary:
        return Rows(np.concatenate(packed_blocks), layer, True, observed_mask)
    return Rows(np.nan_to_num(to_dense(x)) if observed_masks else x, layer, False, observed_mask)


def is_probability(values: np.ndarray) -> np.ndarray:
    return (values >= -TOLERANCE) & (values <= 1 + TOLERANCE)


def _check_values(is_valid: np.ndarray, block: np.ndarray, start_index: int, name: str) -> None:
    if is_valid.all():
        return
    row, column = np.unravel_index(is_valid.argmin(), block.shape)
    value, cell = block[row, column], f"{name}[{start_index + row}, {column}]"
    message = f"Values must be 0 or 1, or probabilities, but {cell} is {value}."
    if not np.isfinite(value):
        raise InputError(f"{message} Use NaN for a missing value.")
    raise InputError(
        f"{message} Scale grey levels to run from 0 to 1, or give the model a `threshold`, "
        "above which a value counts as 1. For -1 and 1, that is threshold=0. To model categories "
        "and numbers, fit it to a data frame, or give it `categorical_features`."
    )
