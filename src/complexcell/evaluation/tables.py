"""Retrieval scores as tidy tables, with a `method` column."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from complexcell.evaluation.retrieval import Retrieval

RECALLS = (0.3, 0.5, 0.8)


def summary_table(scores: Mapping[str, Retrieval]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "method": method,
            "map": score.average_precision.mean(),
            **{f"precision_at_recall_{recall}": score.precision_at(recall) for recall in RECALLS},
            "knn_1": score.knn_correct[:, 0].mean(),
        }
        for method, score in scores.items()
    )


def curve_table(scores: Mapping[str, Retrieval]) -> pd.DataFrame:
    """Precision and recall at every early rank, and at a few hundred later ones."""
    tables = []
    for method, score in scores.items():
        n_ranks = len(score.precision)
        spread = np.r_[np.geomspace(1, n_ranks, 200), np.linspace(1, n_ranks, 200)]
        ranks = np.unique(spread.round().astype(int))
        curve = {"recall": score.recall[ranks - 1], "precision": score.precision[ranks - 1]}
        tables.append(pd.DataFrame({"method": method, "rank": ranks, **curve}))
    return pd.concat(tables)


def knn_table(scores: Mapping[str, Retrieval]) -> pd.DataFrame:
    return pd.DataFrame(
        {"method": method, "k": k, "accuracy": accuracy}
        for method, score in scores.items()
        for k, accuracy in enumerate(score.knn_correct.mean(axis=0), start=1)
    )


def likelihood_line(method: str, model: Any, held_out: Any) -> dict[str, Any]:
    bounds = model.likelihood_bounds(held_out)._asdict()
    size = model.settings_["n_filters" if method == "pairwise" else "n_hidden"]
    return {"method": method, "log_likelihood": bounds.pop("value"), **bounds, "size": size}
