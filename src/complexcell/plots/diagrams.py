"""The two models as graphs."""

from collections.abc import Iterable
from itertools import product
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle

from complexcell.plots.style import INK, METHODS, new_figure

RADIUS = 0.3
GAP = 1.4  # between layers
MARGIN = 2.9  # where the captions start

Point = tuple[float, float]


def plot_harmonium() -> Figure:
    figure, axes = _canvas(n_layers=2)
    pixels = _layer(axes, 0, 5, "x_{%d}", "observed pixels", facecolor="#DDDDDD")
    hidden = _layer(axes, 1, 3, "h_{%d}", "hidden units")
    _edges(axes, product(pixels, hidden), "$W$", color=METHODS["scm"]["color"])
    return figure


def plot_hierarchy() -> Figure:
    figure, axes = _canvas(n_layers=4)
    pixels = _layer(axes, 0, 5, "x_{%d}", "observed pixels", facecolor="#DDDDDD")
    outputs = _layer(axes, 1, 4, "u_{%d}", "filter outputs, $u = Jx$")
    squares = _layer(axes, 2, 4, "u_{%d}^2", "their squares")
    hidden = _layer(axes, 3, 3, "h_{%d}", "hidden units")
    _edges(axes, product(pixels, outputs), "$J$", color=METHODS["ccm"]["color"])
    _edges(axes, zip(outputs, squares, strict=True), r"$(\cdot)^2$", color=INK, linestyle="--")
    _edges(axes, product(squares, hidden), "$V$", color=METHODS["ccm"]["color"])
    return figure


def _canvas(n_layers: int) -> tuple[Figure, Axes]:
    left, right, bottom, top = -3.1, 6.0, -0.5, GAP * (n_layers - 1) + 0.5
    figure = new_figure(0.7, 0.7 * (top - bottom) / (right - left))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(left, right), ylim=(bottom, top), aspect="equal")
    figure.set_layout_engine("none")
    axes.set_axis_off()
    return figure, axes


def _layer(
    axes: Axes, level: int, n_units: int, name: str, caption: str, facecolor: str = "white"
) -> list[Point]:
    points = [(1.1 * (unit - (n_units - 1) / 2), GAP * level) for unit in range(n_units)]
    for number, point in enumerate(points, start=1):
        axes.add_patch(Circle(point, RADIUS, facecolor=facecolor, edgecolor=INK, zorder=3))
        axes.text(*point, f"${name % number}$", ha="center", va="center", zorder=4)
    axes.text(MARGIN, GAP * level, caption, va="center")
    return points


def _edges(axes: Axes, pairs: Iterable[tuple[Point, Point]], name: str, **style: Any) -> None:
    ends = np.array(list(pairs))
    axes.plot(*ends.T, linewidth=0.8, **style)
    height = ends[..., 1].mean()
    axes.text(-2.6, height, name, ha="center", va="center", color=style["color"], size=12)
