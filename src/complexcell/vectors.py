"""What codes and retrieval both need of vectors."""

import numpy as np


def unit_rows(codes: np.ndarray) -> np.ndarray:
    """Each row at length 1, but for rows of zeros."""
    codes = np.asarray(codes, np.float64)
    lengths = np.linalg.norm(codes, axis=1, keepdims=True)
    return codes / np.where(lengths > 0, lengths, 1)
