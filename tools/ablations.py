"""Switch off each part of the auto recipe in turn, on data that it was not tuned on.

    python -m tools.ablations DIRECTORY results/reference/ablations.csv

DIRECTORY holds `houses.csv.gz`.
"""

import sys
from dataclasses import replace
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from sklearn.datasets import load_digits

from complexcell import ComplexCellModel
from complexcell.encoding.inputs import Table
from complexcell.training.auto import AutoRecipe
from tools import ising
from tools.runs import ONE_CORE, complete

DEFAULT = AutoRecipe.config
CONFIGS = {
    "nothing": DEFAULT,
    "strata": replace(DEFAULT, min_retention=1),
    "the newton steps": replace(DEFAULT, newton_rate=0),
    "the warm-up": replace(DEFAULT, warm_up_fraction=0),
    "restarts": replace(DEFAULT, restart_fraction=0),
    "the search for spurious modes": replace(DEFAULT, search_chains=0),
    "averaging": replace(DEFAULT, averaged_fraction=0),
    "damping, but along the mean": replace(DEFAULT, damped_directions=1),
    "lower rates for many filters": replace(DEFAULT, width_rate_exponent=0),
    "more decay for much variance": replace(DEFAULT, variance_decay_exponent=0),
    "more decay for many units": replace(DEFAULT, width_decay_exponent=0),
    "the trial of negative pooling": replace(DEFAULT, negative_pooling=0),
    "the trial of size": replace(DEFAULT, size_step=1),
    "the trial of lower rates": replace(DEFAULT, slow_rate_factor=1),
    "the trials of decay": replace(DEFAULT, max_decay_doublings=0),
    "the trial of length": replace(DEFAULT, long_run_updates=10**9),
    "wider ties for scarce rows": replace(DEFAULT, scarce_rows_per_weight=0),
}


def load_splits(directory: Path, data: str) -> tuple[Table, Table]:
    rng = np.random.default_rng(0)
    if data == "houses":
        table = pd.read_csv(directory / "houses.csv.gz").sample(frac=1, random_state=0)
        return table[:1400].mask(rng.random(table[:1400].shape) < 0.2), table[1400:2000].dropna()
    x = ising.draw(2000, rng) if data == "ising" else rng.permutation(load_digits().data > 7)
    return x[:1400], x[1400:]


def measure(directory: Path, data: str, without: str) -> dict[str, float]:
    train, held_out = load_splits(directory, data)
    with patch.object(AutoRecipe, "config", CONFIGS[without]):
        model = ComplexCellModel(random_state=0, handle_unknown="ignore", **ONE_CORE).fit(train)
    log_z = model.log_partition(held_out, n_temperatures=50)
    return {"value": -model.free_energy(held_out).mean() - log_z.value, "stderr": log_z.stderr}


if __name__ == "__main__":
    runs = ({"data": d, "without": part} for d in ("digits", "houses", "ising") for part in CONFIGS)
    complete(Path(sys.argv[2]), runs, partial(measure, Path(sys.argv[1])))
