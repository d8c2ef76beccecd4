"""Curves with 95% bands, and comparisons between runs."""

from typing import Any

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from complexcell.plots.style import INK, METHODS, by_method, new_figure, share_legend

SWEEP_COLUMNS = {"map": "mAP", "knn_1": "1-NN accuracy", "held_out": "Pseudo-log-likelihood"}


def plot_bands(bands: pd.DataFrame, as_lead: bool) -> Figure:
    figure = new_figure(1, 0.45)
    panels = [
        ("precision", "Recall", "Precision"),
        ("knn", "Number of neighbours, $k$", "Accuracy"),
    ]
    for axes, (panel, xlabel, ylabel) in zip(figure.subplots(1, 2), panels, strict=True):
        rows = bands[bands["panel"] == panel + "_lead" * as_lead]
        _band(axes, rows, **by_method(rows["method"], "dashes"))
        if as_lead:
            axes.axhline(0, color=INK, linewidth=0.8)
        axes.set(xlabel=xlabel, ylabel=f"Difference in {ylabel.lower()}" if as_lead else ylabel)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5]))
    share_legend(figure, "upper center", ncols=3, title="CCM minus" if as_lead else None)
    return figure


def plot_pca_sweep(sweep: pd.DataFrame) -> Figure:
    figure = new_figure(0.68, 0.45)
    axes = figure.subplots()
    splits = sweep["split"].str.title().tolist()
    _band(axes, sweep, style=splits, color=METHODS["pca"]["color"])
    given = sweep["x"][sweep["is_given"]].iloc[0]
    axes.axvline(given, color=INK, linewidth=0.5, label=f"{given} components")
    axes.set(xlabel="Principal components", ylabel="mAP")
    axes.legend()
    return figure


def plot_sweep(runs: pd.DataFrame) -> Figure:
    figure = new_figure(1, 0.14 + 0.04 * len(runs))
    columns = {column: label for column, label in SWEEP_COLUMNS.items() if column in runs}
    row = figure.subplots(1, len(columns), sharey=True, squeeze=False)[0]
    for axes, (column, label) in zip(row, columns.items(), strict=True):
        sns.scatterplot(
            x=runs[column], y=runs.index, ax=axes, **by_method(runs["model"], "markers")
        )
        axes.set(xlabel=label, ylabel="", ylim=(len(runs) - 0.5, -0.5))
        axes.xaxis.set_major_locator(MaxNLocator(3))
        axes.grid()
    row[0].set_yticks(runs.index, runs["variant"], parse_math=False)
    row[len(row) // 2].set_title("On validation data")
    share_legend(figure, "right center")
    return figure


def _band(axes: Axes, table: pd.DataFrame, **style: Any) -> None:
    """A table's estimate is the median of its three values, and its interval is their range."""
    values = np.concatenate([table["low"], table["estimate"], table["high"]])
    values[np.isinf(values)] = np.nan  # one seed gives no interval
    style |= {key: 3 * style[key] for key in ("hue", "style") if key in style}
    ranges = {"estimator": "median", "errorbar": ("pi", 100), "err_kws": {"linewidth": 0}}
    sns.lineplot(x=np.tile(table["x"], 3), y=values, ax=axes, **ranges, **style)
    axes.grid(True)
