"""Whether samples look like the data: their strokes, and a classifier's opinion of them."""

import math

import numpy as np
import pandas as pd
from scipy import ndimage
from sklearn.kernel_ridge import KernelRidge

from complexcell.data.dataset import Dataset

MAX_TRAINING_ROWS = 5_000  # for the classifier, whose cost is cubic
REJECTED_SHARE = 0.05  # of real test images, which sets the bar for being recognised


def sample_quality(start: np.ndarray, end: np.ndarray, data: Dataset) -> pd.DataFrame:
    """A row for each chain. Its classes are model-labelled, by a classifier that sees no sample.

    With a Gaussian kernel, the classifier's scores fall to zero away from the training images.
    """
    x, y = data.x_train[:MAX_TRAINING_ROWS].astype(np.float32), data.y_train[:MAX_TRAINING_ROWS]
    classifier = KernelRidge(0.1, kernel="rbf", gamma=1 / x.var(axis=0).sum())
    classifier.fit(x, (y[:, None] == np.unique(y)).astype(np.float32))
    real, before, after = (
        classifier.predict(images.astype(np.float32))
        for images in (data.x_test[:MAX_TRAINING_ROWS], start, end)
    )
    sizes = [_stroke_sizes(image) for image in end]
    return pd.DataFrame(
        {
            "is_recognised": after.max(axis=1) >= np.quantile(real.max(axis=1), REJECTED_SHARE),
            "has_changed_class": after.argmax(axis=1) != before.argmax(axis=1),
            "n_components": [len(size) for size in sizes],
            "n_isolated": [np.count_nonzero(size == 1) for size in sizes],
        }
    )


def _stroke_sizes(row: np.ndarray) -> np.ndarray:
    """The number of pixels in each 8-connected component."""
    components = ndimage.label(row.reshape(-1, math.isqrt(len(row))), np.ones((3, 3)))[0]
    return np.bincount(components.ravel())[1:]
