"""New samples against held-out data."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from complexcell.evaluation.density_checks import Statistics, pearson
from complexcell.plots.images import shorten, show_grid
from complexcell.plots.style import INK, LABEL_BOX, METHODS, new_figure

HELD_OUT = "#8C8C8C"
MAX_PAIRS, N_NAMED, N_BINS, N_PICTURES, MAX_TICKS = 5_000, 3, 30, 64, 30
TITLES = (
    "Column means",
    "Pairwise correlations",
    "Principal components",
    "Nearest training row",
    "Counts in a row",
)
_DOTS: dict[str, Any] = {"linewidth": 0, "rasterized": True}


def plot_checks(
    held_out: Statistics,
    samples: Mapping[str, Statistics],
    names: Sequence[str] | None = None,
    are_bits: bool = True,
) -> Figure:
    """A line of five panels for each model. The columns whose means miss most are named."""
    figure = new_figure(1.8, 0.06 + 0.35 * len(samples))
    grid = figure.subplots(len(samples), len(TITLES), squeeze=False)
    for line, (model, ours) in zip(grid, samples.items(), strict=True):
        means, pairs, components, distances, counts = line
        label, colour = f"{METHODS[model]['label']} samples", METHODS[model]["color"]
        _compare(means, held_out.means, ours.means, label, colour)
        _compare(pairs, held_out.correlations, ours.correlations, label, colour)
        if names:
            _name_misses(means, held_out.means, ours.means, names)
        for rows, name, shade in ((held_out, "Held out", HELD_OUT), (ours, label, colour)):
            first, second = rows.projections.T
            sns.scatterplot(x=first, y=second, s=5, color=shade, alpha=0.5, ax=components, **_DOTS)
            bars = {"stat": "proportion", "color": shade, "alpha": 0.55, "linewidth": 0}
            for axes, key in ((distances, "distances"), (counts, "counts")):
                bins = _bins(np.r_[getattr(held_out, key), getattr(ours, key)])
                sns.histplot(x=getattr(rows, key), bins=bins, label=name, ax=axes, **bars)
        counts.set(xlabel="Number of 1s" if are_bits else "Unusual values", ylabel="Share of rows")
        components.set(xlabel="First", ylabel="Second")
        distances.set(xlabel="Columns that differ", ylabel="Share of rows")
        distances.xaxis.set_major_locator(MaxNLocator(5, integer=True))
        distances.margins(y=0.35)
        distances.legend(loc="upper left", fontsize=7)
    for axes, title in zip(grid[0], TITLES, strict=True):
        axes.set_title(title)
    return figure


def plot_couplings(strengths: Mapping[str, np.ndarray], names: Sequence[str] | None) -> Figure:
    figure = new_figure(1.3, 0.62)
    for axes, (model, matrix) in zip(
        figure.subplots(1, len(strengths)), strengths.items(), strict=True
    ):
        axes.set_title(f"{METHODS[model]['label']} couplings")
        if not matrix.size:
            axes.text(0.5, 0.5, "There are too many columns.", ha="center")
            continue
        step = -(-len(matrix) // MAX_TICKS)
        ticks = {
            "xticklabels": False,
            "yticklabels": False,
            "cbar_kws": {"label": "Strength", "shrink": 0.7},
        }
        sns.heatmap(matrix, vmin=0, cmap="rocket_r", square=True, rasterized=True, ax=axes, **ticks)
        places, labels = (
            np.arange(0, len(matrix), step) + 0.5,
            list(map(shorten, names or range(len(matrix))))[::step],
        )
        axes.set_xticks(places, labels, rotation=90, size=6, parse_math=False)
        axes.set_yticks(places, labels, size=6, parse_math=False)
    return figure


def plot_new_images(held_out: np.ndarray, samples: Mapping[str, np.ndarray]) -> Figure:
    sets = {"Held out": held_out} | {
        f"{METHODS[m]['label']} samples": x for m, x in samples.items()
    }
    figure = new_figure(1.2, 0.05 + 1.2 / len(sets))
    for axes, (title, x) in zip(figure.subplots(1, len(sets)), sets.items(), strict=True):
        show_grid(axes, x[:N_PICTURES])
        axes.set_title(title)
    return figure


def _bins(values: np.ndarray) -> np.ndarray:
    step = -(-(np.ptp(values) + 1) // N_BINS)
    return np.arange(values.min(), values.max() + step + 1, step) - 0.5


def _compare(axes: Axes, theirs: np.ndarray, ours: np.ndarray, label: str, colour: str) -> None:
    shown = np.random.default_rng(0).permutation(len(ours))[:MAX_PAIRS]
    size, alpha = (14, 0.8) if len(shown) < 200 else (4, 0.4)
    sns.scatterplot(
        x=theirs[shown], y=ours[shown], s=size, color=colour, alpha=alpha, ax=axes, **_DOTS
    )
    centre = float(theirs.mean()) if len(theirs) else 0
    axes.axline((centre, centre), slope=1, color=INK, linewidth=0.5)
    axes.set(xlabel=f"Held out (r = {pearson(theirs, ours):.3f})", ylabel=label)


def _name_misses(axes: Axes, theirs: np.ndarray, ours: np.ndarray, names: Sequence[str]) -> None:
    worst = np.argsort(-abs(ours - theirs))[:N_NAMED]
    axes.scatter(theirs[worst], ours[worst], 22, facecolors="none", edgecolors=INK, linewidths=0.5)
    text = "\n".join(["Furthest columns:", *(shorten(names[i]) for i in worst)])
    place: dict[str, Any] = {"ha": "right", "va": "bottom", "transform": axes.transAxes}
    axes.text(0.98, 0.03, text, size=6, bbox=LABEL_BOX | {"alpha": 0.8}, parse_math=False, **place)
