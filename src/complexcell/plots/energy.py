"""The energy model's curves, and what the probe found in the trained models."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure

from complexcell.evaluation.probe import MIN_INVARIANCE
from complexcell.plots.images import show_grid
from complexcell.plots.style import INK, LABEL_BOX, by_method, new_figure, share_legend

# None of these stands for a method.
COLOURS = [INK, "#E69F00", "#CC79A7", "#56B4E9"]
N_UNITS, N_POOLED = 5, 5


class Panel(NamedTuple):
    name: str
    xlabel: str
    ylabel: str


FIGURES = {
    "tuning": [
        Panel("phase", "Phase (degrees)", "Response"),
        Panel("orientation", "Orientation (degrees)", "Response"),
        Panel("contrast", "Contrast", "Response"),
    ],
    "terms": [
        Panel("terms", "Contrast", "Term of log P(b = 1 | y)"),
        Panel("prior", "Contrast", "P(b = 1 | y)"),
        Panel("mask", "Strength of a crossed mask", "P(b = 1 | y)"),
    ],
    "error": [
        Panel(
            "angle", "Angle between the weights (degrees)", "Error of equation 13 in P(b = 1 | y)"
        ),
        Panel("length", "Length of the weights", "Error of equation 13 in P(b = 1 | y)"),
    ],
    "explaining_away": [Panel("rivalry", "Angle between the subspaces (degrees)", "P(b = 1 | y)")],
}


def plot_curves(curves: pd.DataFrame, subject: str) -> Figure:
    panels = FIGURES[subject]
    figure = new_figure(1 if len(panels) > 1 else 0.68, 0.48)
    for axes, panel in zip(figure.subplots(1, len(panels), squeeze=False)[0], panels, strict=True):
        rows = curves[curves["panel"] == panel.name]
        series, colours = rows["series"].tolist(), COLOURS[: rows["series"].nunique()]
        sns.lineplot(rows, x="x", y="y", hue=series, style=series, palette=colours, ax=axes)
        axes.set(xlabel=panel.xlabel, ylabel=panel.ylabel)
        axes.grid()
        if subject == "terms":
            sns.move_legend(axes, "lower left", bbox_to_anchor=(-0.05, 1))
    if subject != "terms":
        share_legend(figure, "upper center", ncols=1 + len(panels))
    return figure


def plot_probe(units: pd.DataFrame) -> Figure:
    """A line of panels for each background, with every model that `units` holds."""
    backgrounds, models = units["background"].unique(), sorted(units["model"].unique())
    figure = new_figure(1, 0.04 + 0.34 * len(backgrounds))
    responsive = units[units["kind"] != "unresponsive"]
    grid = figure.subplots(len(backgrounds), 3, squeeze=False)
    for row, background in zip(grid, backgrounds, strict=True):
        preferred, ratios, invariance = row
        found = responsive[responsive["background"] == background]
        if len(found):
            # So that no model's dots hide another's.
            shifts = 3 * found["model"].map(models.index) - 1.5 * (len(models) - 1)
            dots = by_method(found["model"], "markers") | {"alpha": 0.6, "linewidth": 0}
            bars = by_method(found["model"]) | {"bins": 20, "binrange": (0, 2), "linewidth": 0}
            sns.scatterplot(
                found, x=found["orientation"] + shifts, y="frequency", ax=preferred, **dots
            )
            sns.histplot(found, x="f1_f0", ax=ratios, **bars)
            sns.scatterplot(found, x="f1_f0", y="invariance", ax=invariance, **dots)
        preferred.set(xlabel="Preferred orientation (degrees)", ylabel="Frequency (cycles a pixel)")
        preferred.set(xticks=[0, 45, 90, 135, 180], ylim=(0, 0.5))
        ratios.set(
            xlabel="F1/F0",
            ylabel="Units",
            title=f"Gratings about {background}".replace("mean", "the mean"),
        )
        ratios.axvline(1, color=INK, linewidth=0.5)
        invariance.set(
            xlabel="F1/F0", ylabel="Phase invariance", xlim=(-0.1, 2), ylim=(-0.05, 1.03)
        )
        invariance.fill_between([-0.1, 1], MIN_INVARIANCE, 1.03, color="#EBEBEB", zorder=0)
        invariance.text(0.95, 0.55, "complex", ha="right")
    share_legend(figure, "lower center", ncols=2)
    return figure


def plot_pooling(units: pd.DataFrame, J: np.ndarray, V: np.ndarray) -> Figure:
    """The CCM units nearest to complex cells, each with the filters that weigh most in it."""
    units = units[units["model"] == "ccm"]
    about_mean = units[units["background"] == "mean image"].set_index("unit")["invariance"]
    units = units[units["background"] == "zero"]
    units = units.sort_values(["invariance", "f1_f0"], ascending=[False, True]).head(N_UNITS)
    lengths = np.linalg.norm(J, axis=1)
    weights = (V * lengths[:, None] ** 2)[:, units["unit"]].T  # on filters of length 1
    pooled = np.argsort(-abs(weights))[:, :N_POOLED]
    filters = J[pooled.ravel()] / abs(J[pooled.ravel()]).max(axis=1, keepdims=True)

    figure = new_figure(0.9, 0.62)
    axes = figure.subplots()
    image = show_grid(axes, filters, pooled.shape[1], "RdBu_r", (-1, 1))
    for (row, column), j in np.ndenumerate(pooled):
        axes.text(column + 0.08, row + 0.2, f"{weights[row, j]:+.2f}", size=7, bbox=LABEL_BOX)
    labels = [
        f"Unit {unit}\n{_share(about_zero)} about zero\n{_share(about_mean[unit])} about the mean"
        for unit, about_zero in zip(units["unit"], units["invariance"], strict=True)
    ]
    axes.set_yticks(np.arange(len(units)) + 0.5, labels)
    axes.set(
        title="The CCM units most invariant about zero",
        ylabel="Phase invariance",
        xlabel="Filters, with their pooling weights",
    )
    figure.colorbar(image, label="Weight, relative to the filter's largest", shrink=0.8)
    return figure


def _share(invariance: float) -> str:
    return "silent" if np.isnan(invariance) else f"{invariance:.2f}"
