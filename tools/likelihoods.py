"""Score the default models on standard data sets, beside simpler ones.

    python -m tools.likelihoods FOLDER results/reference/standard.csv

Each NPZ file in FOLDER holds `x_train`, `x_valid` and `x_test`.
"""

import argparse
import itertools
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.neural_network import BernoulliRBM

from complexcell import SimpleCellModel
from complexcell.models.rows import Rows
from complexcell.registry import MODELS, get_estimator_class
from tools.runs import ONE_CORE, complete, timed

RUNS = [(name, seed) for seed in range(3) for name in MODELS]
RUNS += [("independent", 0), ("bernoulli_rbm", 0)]
PEER_GRID = (0.003, 0.03), (30_000, 300_000)  # rates, and rows seen


def splits(folder: Path, data: str) -> list[np.ndarray]:
    arrays = (np.load(folder / f"{data}.npz")[f"x_{split}"] for split in ("train", "valid", "test"))
    return [rows.reshape(len(rows), -1) for rows in arrays]


def peers(x: np.ndarray) -> Iterator[Any]:
    for rate, n_seen in itertools.product(*PEER_GRID):
        rbm = BernoulliRBM(
            49, learning_rate=rate, batch_size=20, n_iter=n_seen // len(x), random_state=0
        )
        rbm.fit(np.random.default_rng(0).permutation(x).astype(np.float32))
        arrays = rbm.components_, rbm.intercept_visible_, rbm.intercept_hidden_
        yield SimpleCellModel.from_arrays(*arrays).set_params(random_state=0)


def measure(folder: Path, data: str, method: str, seed: int) -> dict[str, Any]:
    x, valid, test = splits(folder, data)

    def on_validation(model: Any) -> float:
        """The reverse estimate is the noisier, so it counts only where it shows a missed mode."""
        log_z = model.log_partition(valid, n_temperatures=300)
        return -model.free_energy(valid).mean() - max(log_z.value, log_z.reverse - 1)

    if method == "independent":
        return {
            "value": Rows.from_array(x).marginals.compute_log_likelihood(test).mean(),
            "is_reliable": True,
        }
    if method == "bernoulli_rbm":
        return max(peers(x), key=on_validation).likelihood_bounds(test)._asdict()
    model, seconds = timed(
        lambda: get_estimator_class(method)(random_state=seed, **ONE_CORE).fit(x)
    )
    bounds, bounds_seconds = timed(lambda: model.likelihood_bounds(test))
    return bounds._asdict() | {
        "n_hidden": model.transform(x[:1], "hidden").shape[1],
        "bounds_seconds": bounds_seconds,
        "seconds": seconds,
        "column_error": abs(model.sample(5000).mean(axis=0) - x.mean(axis=0)).max(),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("table", type=Path, help="the CSV file to complete")
    options = parser.parse_args()
    for name in ("scm", "ccm"):  # so that no timed fit compiles
        get_estimator_class(name)(n_updates=600).fit(np.tile(np.eye(4), (9, 1)))
    names = sorted(path.stem for path in options.folder.glob("*.npz"))
    runs = (
        {"data": name, "method": method, "seed": seed} for method, seed in RUNS for name in names
    )
    complete(options.table, runs, partial(measure, options.folder))


if __name__ == "__main__":
    main()
