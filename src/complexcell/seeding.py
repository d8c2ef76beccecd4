"""From one `random_state` to a separate seed for each use of randomness."""

from enum import IntEnum

import numpy as np

from complexcell.errors import InputError

RandomState = int | np.random.Generator | np.random.RandomState | None


class Purpose(IntEnum):
    INITIALIZING = 0
    TRAINING = 1
    SAMPLING = 2
    HOLDING_OUT = 3
    STRATIFYING = 4


def root_seed(random_state: RandomState) -> int:
    """None follows NumPy's global seed, as in scikit-learn."""
    if random_state is None:
        return int(np.random.randint(2**63, dtype=np.int64))  # noqa: NPY002
    try:
        return int(np.random.default_rng(random_state).integers(2**63))
    except TypeError, ValueError:
        raise InputError(
            f"random_state must be None, a whole number or a generator, not {random_state!r}."
        ) from None


def next_seed(rng: np.random.Generator) -> int:
    return int(rng.integers(2**63))


def seed_for(root: int, purpose: Purpose, *indices: int) -> int:
    return int(np.random.default_rng([root, purpose, *indices]).integers(2**63))
