"""How well gaps are filled, judged on known cells that are hidden for the purpose."""

from typing import Any

import numpy as np
import pandas as pd

from complexcell.encoding.bins import BinnedColumn
from complexcell.encoding.schema import MixedSchema, Schema
from complexcell.encoding.value_types import ValueType, to_numbers
from complexcell.evaluation.distances import distances
from complexcell.models.rows import Rows

HIDDEN_SHARE, MAX_JUDGED_ROWS = 0.1, 3_000
N_NEIGHBOURS, MAX_SEARCHED_ROWS = 10, 10_000


def hide(table: pd.DataFrame, seed: int) -> np.ndarray:
    """A mask of the cells to hide. Each column keeps one."""
    rng, is_known = np.random.default_rng(seed), table.notna().to_numpy()
    is_hidden, rows = np.zeros(table.shape, bool), rng.permutation(len(table))[:MAX_JUDGED_ROWS]
    is_hidden[rows] = is_known[rows] & (rng.random((len(rows), table.shape[1])) < HIDDEN_SHARE)
    return is_hidden & (is_known & ~is_hidden).any(axis=0)


def compare(model: Any, schema: Schema, table: pd.DataFrame, is_hidden: np.ndarray) -> pd.DataFrame:
    """A line for each column, with the error of the model and of two rivals."""
    holed, judged = table.mask(is_hidden), is_hidden.any(axis=1)
    rows, truth = schema.encode(holed), table[judged]
    marginal_means = np.tile(rows.marginals.compute_means(), (len(truth), 1))
    guesses = {
        model.name: [column for _, column in pd.DataFrame(model.impute(holed[judged])).items()],
        "neighbours": schema.predict_values(_among_neighbours(rows[judged], rows))[0],
        "commonest": schema.predict_values(marginal_means)[0],
    }
    lines = []
    for index, name in enumerate(table.columns):
        column = schema.columns[index] if isinstance(schema, MixedSchema) else None
        value_type = column.value_type if isinstance(column, BinnedColumn) else None
        is_scored = is_hidden[judged, index]
        expected = truth.iloc[is_scored, index]
        errors = {
            method: _compute_error(pd.Series(columns[index])[is_scored], expected, value_type)
            for method, columns in guesses.items()
        }
        lines.append(
            {
                "column": name,
                "n_gaps": table.iloc[:, index].isna().sum(),
                "n_hidden": is_scored.sum(),
                "measure": "mean absolute error" if value_type else "share wrong",
                **errors,
            }
        )
    return pd.DataFrame(lines)


def _compute_error(imputed: pd.Series, expected: pd.Series, value_type: ValueType | None) -> float:
    """Categories have no `value_type`. The error of times is in days."""
    if not len(expected):
        return np.nan
    if value_type is None:
        return float(np.mean(imputed.to_numpy(object) != expected.to_numpy(object)))
    return float(np.mean(abs(to_numbers(imputed, value_type) - to_numbers(expected, value_type))))


def _among_neighbours(queries: Rows, rows: Rows) -> np.ndarray:
    """Each unit's mean among the nearest rows that know its column. A row lacks what it hid."""
    rows = rows.subsample(MAX_SEARCHED_ROWS)
    x, is_known, prior = rows.to_numpy(), rows.get_observed_mask(), rows.marginals.compute_means()
    nearest = np.hstack(list(distances(queries, rows))).argsort(axis=1)[:, : 10 * N_NEIGHBOURS]
    means = []
    for order in nearest:
        counts = is_known[order] & (is_known[order].cumsum(axis=0) <= N_NEIGHBOURS)
        means.append(((x[order] * counts).sum(axis=0) + 0.01 * prior) / (counts.sum(axis=0) + 0.01))
    return np.array(means)


def summarise(errors: pd.DataFrame) -> pd.DataFrame:
    """For each method, the share of wrong categories, and the numbers' relative error."""
    errors = errors.dropna()
    methods, is_number = errors.columns[4:], errors["measure"] != "share wrong"
    categories, numbers = errors[~is_number], errors[is_number & (errors["commonest"] > 0)]
    wrong = categories[methods].mul(categories["n_hidden"] / categories["n_hidden"].sum(), axis=0)
    relative = numbers[methods].div(numbers["commonest"], axis=0).mean()
    return (
        pd.DataFrame({"share_wrong": wrong.sum(min_count=1), "relative_error": relative})
        .round(4)
        .reset_index(names="method")
    )
