"""Precision against recall, and k-nearest-neighbour accuracy."""

from typing import Any

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from complexcell.plots.style import INK, by_method, new_figure, share_legend

LOW_RECALL = 0.02
PAPER_CROSSOVER = 0.003  # below this recall, the paper's CCM trails its SCM


def plot_precision_recall(curves: pd.DataFrame) -> Figure:
    figure = new_figure(1, 0.45)
    whole, start = figure.subplots(1, 2, width_ratios=[3, 2])
    _draw(whole, curves, "recall", "precision")
    whole.set(xlim=(0, 1), ylim=(0, 1), xlabel="Recall", ylabel="Precision", title="All ranks")

    last_rank = np.max(curves["rank"][curves["recall"] <= LOW_RECALL].to_numpy(), initial=5)
    _draw(
        start, curves[curves["rank"] <= last_rank], "recall", "precision", "markers", legend=False
    )
    start.set(xlim=(0, None), xlabel="Recall", ylabel="Precision", title="The first ranks")
    start.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5]))
    start.axvline(PAPER_CROSSOVER, color=INK, linewidth=0.5)
    note = f" the paper's crossover, {PAPER_CROSSOVER}"
    start.text(PAPER_CROSSOVER, 0.02, note, transform=start.get_xaxis_transform(), size=7)
    return figure


def plot_knn(accuracies: pd.DataFrame) -> Figure:
    figure = new_figure(0.8, 0.45)
    axes = figure.subplots()
    _draw(axes, accuracies, "k", "accuracy", "markers")
    axes.set(xlabel="Number of neighbours, $k$", ylabel="Test accuracy")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5]))
    share_legend(figure, "right center")
    return figure


def _draw(axes: Axes, table: pd.DataFrame, x: str, y: str, *looks: str, **options: Any) -> None:
    style = by_method(table["method"], "dashes", *looks)
    sns.lineplot(table, x=x, y=y, estimator=None, markeredgewidth=0, ax=axes, **style, **options)
    axes.grid()
