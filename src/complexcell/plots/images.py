"""Grids of small square images: data, filters and samples."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure

from complexcell.plots.style import METHODS, new_figure

EXAMPLES_PER_CLASS = 20
MAX_CLASSES, MAX_LISTED, MAX_NAME_LENGTH = 30, 60, 24
DEAD_SHARE = 0.05  # of the longest filter's length
GUTTER = "#D0D0D0"


def plot_digits(x: np.ndarray, labels: np.ndarray) -> Figure:
    """A line of examples for each class or, without labels, a few lines of any."""
    classes, counts = (values[:MAX_CLASSES] for values in np.unique(labels, return_counts=True))
    has_labels = len(classes) > 1
    n_columns = min(EXAMPLES_PER_CLASS, int(counts.min()))
    if has_labels:
        rows = np.concatenate([np.flatnonzero(labels == label)[:n_columns] for label in classes])
    else:
        rows = np.linspace(0, len(x) - 1, min(len(x), 10 * n_columns), dtype=int)
    figure = new_figure(1, 0.06 + 0.047 * math.ceil(len(rows) / n_columns))
    axes = figure.subplots()
    show_grid(axes, x[rows], n_columns)
    axes.set_title("Training images, subsampled and thresholded")
    if has_labels:
        names = [shorten(name) for name in classes]
        axes.set_yticks(np.arange(len(classes)) + 0.5, names, parse_math=False)
        axes.set_ylabel("Class")
    return figure


def plot_filters(
    filters: np.ndarray, model: str, symbol: str, names: Sequence[str] | None = None
) -> Figure:
    """Each filter as a picture or, if the columns have `names`, as its strongest columns.

    Those that the decay has killed are left out.
    """
    lengths = np.linalg.norm(filters, axis=1)
    numbers = np.flatnonzero(lengths >= DEAD_SHARE * lengths.max())
    if names is not None:
        return _plot_top_columns(
            filters,
            np.sort(numbers[np.argsort(-lengths[numbers])][:MAX_LISTED]),
            model,
            symbol,
            names,
        )
    filters = filters[numbers]
    figure = new_figure(0.68, 0.6)
    axes = figure.subplots()
    # A few extreme weights would wash out the rest. The colour bar's tips stand for them.
    limit = float(np.quantile(np.abs(filters), 0.998))
    image = show_grid(axes, filters, colours="RdBu_r", limits=(-limit, limit))
    figure.colorbar(image, label="Weight", extend="both", shrink=0.8)
    axes.set_title(f"{METHODS[model]['label']} filters: the rows of ${symbol}$")
    return figure


def _plot_top_columns(
    filters: np.ndarray, numbers: np.ndarray, model: str, symbol: str, names: Sequence[str]
) -> Figure:
    """A line for each filter, with the columns at its stronger end."""
    filters = filters[numbers]
    figure = new_figure(1, 0.08 + 0.024 * len(filters))
    axes = figure.subplots()
    for row, weights in enumerate(filters):
        sign = np.sign(weights[abs(weights).argmax()])
        top = [i for i in np.argsort(-sign * weights)[:8] if sign * weights[i] > 0]
        line = ", ".join(shorten(names[i]) for i in top)[:100]
        axes.text(
            0, row, f"{'−' if sign < 0 else '+'}  {line}", va="center", size=8, parse_math=False
        )
    axes.set(ylim=(len(filters) - 0.5, -0.5), xticks=[], frame_on=False)
    axes.set_yticks(range(len(filters)), list(map(str, numbers)))
    axes.set(
        title=f"{METHODS[model]['label']} filters: the strongest columns of ${symbol}$",
        ylabel="Filter",
    )
    axes.tick_params(length=0, labelsize=7)
    return figure


def plot_samples(model: str, start: np.ndarray, end: np.ndarray, n_steps: int) -> Figure:
    figure = new_figure(1, 0.53)
    before, after = figure.subplots(1, 2)
    show_grid(before, start)
    show_grid(after, end)
    before.set_title("Starting images")
    after.set_title(f"{METHODS[model]['label']} samples after {n_steps:,} Gibbs steps")
    return figure


def shorten(name: object) -> str:
    """A user's text as a label of one short line. Draw it with `parse_math=False`."""
    text = " ".join(str(name).split())
    half = MAX_NAME_LENGTH // 2
    return text if len(text) <= MAX_NAME_LENGTH else f"{text[: half - 1]}…{text[-half:]}"


def show_grid(
    axes: Axes,
    rows: np.ndarray,
    n_columns: int | None = None,
    colours: str = "gray_r",
    limits: tuple[float, float] = (0, 1),
) -> Any:
    """Draw each row as a square image, one unit of the axes wide. A third axis holds colours."""
    side, depth = math.isqrt(rows.shape[1]), rows.shape[2:]
    n_columns = n_columns or math.ceil(math.sqrt(len(rows)))
    n_rows = math.ceil(len(rows) / n_columns)
    gutter = to_rgb(GUTTER)[0] if depth else np.nan
    tiles = np.full((n_rows * n_columns, side + 1, side + 1, *depth), gutter, np.float32)
    tiles[: len(rows), :side, :side] = rows.reshape(-1, side, side, *depth) / (255 if depth else 1)
    mosaic = tiles.reshape(n_rows, n_columns, *tiles.shape[1:]).swapaxes(1, 2)
    mosaic = mosaic.reshape(n_rows * (side + 1), -1, *depth)
    axes.set(xticks=[], yticks=[], frame_on=False)
    axes.tick_params(length=0)
    return axes.imshow(
        np.pad(mosaic, [(1, 0), (1, 0)] + [(0, 0)] * len(depth), constant_values=gutter),
        cmap=colormaps[colours].with_extremes(bad=GUTTER),
        clim=limits,
        extent=(0, n_columns, n_rows, 0),
        interpolation="none",
    )
