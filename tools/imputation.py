"""Hide a fifth of each table's known cells, fill them, and count the wrong ones.

    python -m tools.imputation FOLDER results/reference/imputation.csv

FOLDER holds gzipped CSV files. The peer `miceforest` runs if it is installed.
"""

import sys
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

from complexcell import ComplexCellModel
from tools.runs import ONE_CORE, complete, timed


def is_number(column: pd.Series) -> bool:
    return column.dtype.kind in "if" and column.nunique() > 20


def ccm(table: pd.DataFrame, seed: int) -> pd.DataFrame:
    return ComplexCellModel(random_state=seed, **ONE_CORE).fit(table).impute(table)


def commonest(table: pd.DataFrame, seed: int) -> pd.DataFrame:
    return table.apply(lambda c: c.fillna(c.median() if is_number(c) else c.mode()[0]))


def missforest(table: pd.DataFrame, seed: int) -> pd.DataFrame:
    """Stekhoven and Buehlmann's method, as three rounds of scikit-learn's forests."""
    filled, names = commonest(table, seed), [name for name in table if not is_number(table[name])]
    for name in 3 * list(table.isna().sum().sort_values().index):
        if (gaps := table[name].isna()).any():
            others = filled.drop(columns=name)
            x = pd.get_dummies(others, columns=[n for n in names if n != name]).to_numpy(np.float32)
            Forest = RandomForestClassifier if name in names else RandomForestRegressor
            forest = Forest(max_features="sqrt", random_state=seed).fit(
                x[~gaps], table[name][~gaps]
            )
            filled.loc[gaps, name] = forest.predict(x[gaps])
    return filled


def miceforest(table: pd.DataFrame, seed: int) -> pd.DataFrame:
    """With no matching of means, which would add noise to its best guesses."""
    typed = table.apply(lambda column: column if is_number(column) else column.astype("category"))
    typed.columns = [f"c{i}" for i in range(table.shape[1])]
    Kernel = import_module("miceforest").ImputationKernel
    (kernel := Kernel(typed, mean_match_candidates=0, random_state=seed)).mice(3, num_threads=1)
    return kernel.complete_data().set_axis(table.columns, axis=1).astype(table.dtypes)


def measure(folder: Path, data: str, method: str, seed: int) -> dict[str, Any]:
    truth = pd.read_csv(folder / f"{data}.csv.gz")
    hidden = truth.notna() & (np.random.default_rng(0).random(truth.shape) < 0.2)
    filled, seconds = timed(lambda: globals()[method](truth.mask(hidden), seed))
    numbers = truth.columns[truth.apply(is_number)]

    def error(table: pd.DataFrame) -> pd.Series:
        return abs(table[numbers] - truth[numbers])[hidden[numbers]].mean()

    return {
        "wrong": (filled != truth).astype(float)[hidden].drop(columns=numbers).stack().mean(),
        "relative_error": (error(filled) / error(commonest(truth.mask(hidden), seed))).mean(),
        "seconds": seconds,
    }


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    peers = ["missforest", "miceforest"] if find_spec("miceforest") else ["missforest"]
    names = sorted(path.name.removesuffix(".csv.gz") for path in folder.glob("*.csv.gz"))
    methods = [("commonest", 0), *(("ccm", seed) for seed in range(3)), *((p, 0) for p in peers)]
    runs = ({"data": d, "method": m, "seed": s} for m, s in methods for d in names)
    complete(Path(sys.argv[2]), runs, partial(measure, folder))
