"""Accuracy and time in place of `BernoulliRBM`, on scikit-learn's grey digits, over five seeds.

The pipeline is that of scikit-learn's example: digits shifted by a pixel each way, 100 hidden
units, and logistic regression. The peer has the settings that the example chose by search.
"""

import argparse
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.ndimage import shift
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.neural_network import BernoulliRBM
from threadpoolctl import threadpool_limits

from complexcell import ComplexCellModel, SimpleCellModel
from complexcell.files import save_table

SHIFTS = (0, 0), (0, 1), (0, -1), (1, 0), (-1, 0)
OURS = {"code": "hidden", "n_threads": 1}
ENCODERS = {
    "BernoulliRBM(100, learning_rate=0.06, n_iter=10)": BernoulliRBM(100, learning_rate=0.06),
    "SimpleCellModel(100, n_updates=400)": SimpleCellModel(100, n_updates=400, **OURS),
    "SimpleCellModel(100)": SimpleCellModel(100, **OURS),
    "ComplexCellModel(100)": ComplexCellModel(100, **OURS),
}


def runs() -> Iterator[dict[str, Any]]:
    digits = load_digits()
    images = [shift(digits.images / 16, (0, *step), order=0) for step in SHIFTS]
    x, y = np.concatenate(images).reshape(-1, 64).astype(np.float32), np.tile(digits.target, 5)
    train, test, y_train, y_test = train_test_split(x, y, test_size=0.2, random_state=0)
    for Model in (SimpleCellModel, ComplexCellModel):  # so that no timed fit compiles
        Model(n_updates=100).fit(train)
    for seed in range(5):
        for name, encoder in ENCODERS.items():
            start = time.perf_counter()
            encoder.set_params(random_state=seed).fit(train)
            seconds = time.perf_counter() - start
            classifier = LogisticRegression(alpha=1 / 6000, solver="newton-cg", tol=1e-3)
            classifier.fit(encoder.transform(train), y_train)
            accuracy = classifier.score(encoder.transform(test), y_test)
            yield {"encoder": name, "seed": seed, "accuracy": accuracy, "seconds": seconds}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--table", type=Path, help="a CSV file to write")
    path = parser.parse_args().table
    with threadpool_limits(1):
        table = pd.DataFrame(runs())
    print(table.drop(columns="seed").groupby("encoder", sort=False).mean().round(3))
    if path:
        save_table(path, table)


if __name__ == "__main__":
    main()
