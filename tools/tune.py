"""Choose the settings that the paper leaves open. Both models get the same grid and the same data.

The bundled training digits are split 4,000 to 1,000. The test digits are never touched.
Runs that the table already has are kept, so delete it to start afresh.
"""

import argparse
import itertools
from copy import deepcopy
from pathlib import Path
from typing import Any

import pandas as pd

from complexcell.data.dataset import Dataset
from complexcell.data.preprocessing import Preprocessing
from complexcell.errors import DivergenceError
from complexcell.evaluation.retrieval import retrieve
from complexcell.files import save_table
from complexcell.registry import get_estimator_class

DIGITS = Dataset.load(Path(__file__).parents[1] / "workflow/resources/mnist-draw.npz")
X, Y = Preprocessing().apply(DIGITS.x_train), DIGITS.y_train
FIT, HELD = slice(4_000), slice(4_000, None)  # the classes take turns, so both are balanced

FINETUNING = {"scm": {}, "ccm": {"n_finetune_updates": 10_000, "finetune_rate_factor": 0.025}}
BASE_RATES = {
    "scm": {"learning_rate": 5e-3, "bias_rate": 1e-2},
    "ccm": {"learning_rate": 2e-3, "bias_rate": 1e-2, "pooling_rate": 2e-4},
}
KEYS = ["rate_scale", "weight_decay", "final_rate_factor"]
# The winners of the main grid lie on its edge, so the rest looks past it.
MAIN_GRID = list(itertools.product([0.25, 1, 4], [1e-4, 1e-3, 1e-2], [1, 0.1]))
BEYOND = [p for p in itertools.product([4, 16], [1e-3, 1e-2, 3e-2], [1, 0.1]) if p not in MAIN_GRID]
BEYOND += [(64, 1e-3, 0.1), (64, 1e-2, 1)]  # past the best of those, for each model
FINETUNE_RATE_FACTORS = [0.00625, 0.025, 0.1, 0.4]


def train(name: str, rate_scale: float, **settings: float) -> Any:
    rates = {key: rate_scale * rate for key, rate in BASE_RATES[name].items()}
    model = get_estimator_class(name)(recipe="paper", n_updates=300_000, random_state=0)
    return model.set_params(**rates, **settings).fit(X[FIT])


def score(model: Any) -> dict[str, float]:
    result = retrieve(model.transform(X[HELD]), Y[HELD], model.transform(X[FIT]), Y[FIT])
    return {
        "map": result.average_precision.mean(),
        "knn_1": result.knn_correct[:, 0].mean(),
        "pseudo_log_likelihood": model.score(X[HELD]),
    }


def best(runs: pd.DataFrame) -> Any:
    """The best retrieval among the good densities, since one model must also give the samples."""
    good = runs[runs["pseudo_log_likelihood"] >= 1.1 * runs["pseudo_log_likelihood"].max()]
    return good[good["map"] >= good["map"].max() - 0.005]["pseudo_log_likelihood"].idxmax()


def tune_training(name: str, known: pd.DataFrame) -> pd.DataFrame:
    """A run that diverges has no scores."""
    found, rows = (
        {
            tuple(row[KEYS]): row.to_dict()
            for _, row in known.drop(columns="chosen", errors="ignore").iterrows()
        },
        [],
    )
    for point in MAIN_GRID + BEYOND:
        settings = dict(zip(KEYS, point, strict=True))
        try:
            scores = found.get(point) or score(train(name, **settings, **FINETUNING[name]))
        except DivergenceError:
            scores = {}
        rows.append({"model": name, **settings, **scores})
        print(rows[-1])
    runs = pd.DataFrame(rows)
    return runs.assign(chosen=runs.index == best(runs))


def tune_finetuning(name: str, settings: dict[str, float]) -> pd.DataFrame:
    """The best likelihood, which is what fine-tuning is for. The SCM's serves as a control."""
    trained, rows = train(name, **settings), []
    for factor in FINETUNE_RATE_FACTORS:
        model = deepcopy(trained).set_params(n_finetune_updates=10_000, finetune_rate_factor=factor)
        model.finetune(X[FIT])
        log_likelihood = model.log_likelihood(X[HELD]).mean()
        rows += [{"finetune_rate_factor": factor, **score(model), "log_likelihood": log_likelihood}]
    runs = pd.DataFrame(rows).assign(model=name, **settings)
    return runs.assign(chosen=runs.index == runs["log_likelihood"].idxmax())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path, help="the CSV file to complete")
    table, stages = parser.parse_args().table, []
    columns = ["model", "finetune_rate_factor"]
    known = pd.read_csv(table) if table.exists() else pd.DataFrame(columns=columns)
    for name in BASE_RATES:
        own = known[known["model"] == name]
        runs = tune_training(name, own[own["finetune_rate_factor"].isna()])
        finetunings = own.dropna(subset="finetune_rate_factor")
        if finetunings.empty:
            finetunings = tune_finetuning(name, runs.query("chosen")[KEYS].iloc[0].to_dict())
        stages += [runs, finetunings]
    save_table(table, pd.concat(stages))


if __name__ == "__main__":
    main()
