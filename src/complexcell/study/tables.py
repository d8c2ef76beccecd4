"""A study's results as tidy tables, with 95% intervals."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from complexcell.data.dataset import Dataset
from complexcell.evaluation.denoising import Damage
from complexcell.evaluation.methods import has_seed
from complexcell.evaluation.retrieval import RECALL_GRID, Retrieval
from complexcell.models.rows import Rows
from complexcell.study.intervals import interval
from complexcell.study.measurements import Measurements

METHODS = ("ccm", "scm", "pca")


def bands_table(m: Measurements) -> pd.DataFrame:
    """Precision against recall and k-NN against k: alone, and as the CCM's lead over the others."""
    rows: list[dict[str, Any]] = []
    for curve, field in (("precision", "grid_precision"), ("knn", "knn_correct")):
        panels = [(curve, method, m.scores(method, field)) for method in METHODS]
        panels += [(f"{curve}_lead", other, m.lead("ccm", other, field)) for other in METHODS[1:]]
        for panel, method, values in panels:
            xs = RECALL_GRID if curve == "precision" else range(1, values.shape[2] + 1)
            for i, x in enumerate(xs):
                found = interval(values[..., i], has_seed=panel != curve or has_seed(method))
                rows += [{"panel": panel, "method": method, "x": x, **found._asdict()}]
    return pd.DataFrame(rows)


def pca_table(sweep: Mapping[str, np.ndarray]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "split": split,
            "x": size,
            "is_given": size == sweep["given"],
            **interval([ap], has_seed=False)._asdict(),
        }
        for split in ("validation", "test")
        for size, ap in zip(sweep["sizes"], sweep[split], strict=True)
    )


def likelihood_table(m: Measurements, data: Dataset) -> pd.DataFrame:
    """Mean test log-likelihood in nats. AIS that is unreliable tends to flatter a model."""
    baseline = interval(
        [Rows.from_array(data.x_train).marginals.compute_log_likelihood(data.x_test)],
        has_seed=False,
    )
    rows = [{"method": "independent", **baseline._asdict(), "is_reliable": True}]
    for method in m.measures:
        rows.append(
            {
                "method": method,
                **interval(m.measure(method, "log_likelihood"))._asdict(),
                "reverse": m.measure(method, "reverse").mean(),
                "is_reliable": m.measure(method, "is_reliable").all(),
                "fewest_effective": m.measure(method, "n_effective").min(),
                "largest_stderr": m.measure(method, "log_z_stderr").max(),
            }
        )
    return pd.DataFrame(rows).rename(columns={"estimate": "log_likelihood"})


def codes_table(retrievals: Mapping[str, Sequence[Retrieval]]) -> pd.DataFrame:
    """mAP and 1-NN accuracy of each code, ranked by cosine and by diffusion."""
    rows: list[dict[str, Any]] = []
    for name, runs in retrievals.items():
        ranking = "diffusion" if name.endswith("_reranked") else "cosine"
        rows.append({"method": name.removesuffix("_reranked"), "ranking": ranking})
        columns = {
            "map": [run.average_precision for run in runs],
            "knn_1": [run.knn_correct[:, 0] for run in runs],
        }
        for column, values in columns.items():
            estimate, low, high = interval(values, has_seed=has_seed(name))
            rows[-1] |= {column: estimate, f"{column}_low": low, f"{column}_high": high}
    return pd.DataFrame(rows)


def denoising_table(
    clean: np.ndarray, damaged: Sequence[Damage], restored: Mapping[str, Sequence[np.ndarray]]
) -> pd.DataFrame:
    """The share of all pixels left wrong. `restored` is indexed [method][seed][damage]."""
    return pd.DataFrame(
        {
            "task": damage.task,
            "level": damage.level,
            "method": method,
            **interval(
                [(run[i] != clean).mean(axis=1) for run in runs], has_seed=has_seed(method)
            )._asdict(),
        }
        for i, damage in enumerate(damaged)
        for method, runs in restored.items()
    ).rename(columns={"estimate": "error"})
