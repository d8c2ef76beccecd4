"""The measurements of one run, and of the PCA baseline's size."""

from typing import Any

import numpy as np

from complexcell.data.dataset import Dataset
from complexcell.estimators.machine import BoltzmannMachine
from complexcell.evaluation.baselines import pca_codes
from complexcell.evaluation.filter_shapes import filter_shapes
from complexcell.evaluation.retrieval import retrieve
from complexcell.evaluation.sample_quality import sample_quality

N_CHAINS = 1_000
PCA_SIZES = (5, 10, 15, 20, 25, 29, 35, 40, 50, 70, 100)


def measure_density(model: BoltzmannMachine, data: Dataset, n_temperatures: int) -> dict[str, Any]:
    """The reverse estimate starts from test rows, so that it sees any mode in which they lie."""
    log_z = model.log_partition(data.x_test, n_temperatures=n_temperatures)
    log_density = -model.free_energy(data.x_test)
    return {
        "log_likelihood": log_density - log_z.value,
        "reverse": log_density.mean() - log_z.reverse,
        "log_z_stderr": log_z.stderr,
        "n_effective": log_z.n_effective,
        "is_reliable": log_z.is_reliable,
    }


def measure_images(model: BoltzmannMachine, data: Dataset, n_steps: int) -> dict[str, Any]:
    start = data.x_test[:N_CHAINS]
    quality = sample_quality(start, model.sample(start, n_steps, model.random_state), data)
    return quality.to_dict("list") | filter_shapes(model.filters_).to_dict("list")


def sweep_pca(data: Dataset, given: int) -> dict[str, Any]:
    """Each query's average precision, for each size, on validation and on test data."""
    splits = {"validation": data.validation(), "test": data}
    largest = min(splits["validation"].x_train.shape)
    sizes = sorted({given, *(size for size in PCA_SIZES if size <= largest)})
    sweep: dict[str, Any] = {"sizes": sizes, "given": given}
    for name, split in splits.items():
        database, queries = pca_codes(
            split.x_train, split.x_test, min(sizes[-1], *split.x_train.shape)
        )
        sweep[name] = np.array(
            [
                retrieve(
                    queries[:, :n], split.y_test, database[:, :n], split.y_train
                ).average_precision
                for n in sizes
            ]
        )
    return sweep
