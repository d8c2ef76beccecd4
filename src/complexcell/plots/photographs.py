"""What the identities learn from photographs."""

import math

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from complexcell.evaluation.probe import MIN_INVARIANCE, energy_test, tuning_curves
from complexcell.plots.images import show_grid
from complexcell.plots.style import INK, METHODS, new_figure

CONDITIONS = {
    "moving": ("Moving patches", METHODS["identities"]["color"]),
    "still": ("Still patches", "#56B4E9"),
    "random": ("Random weights", "#8C8C8C"),
}
TUNING_AXES = {
    "phase": ("Phase", 360),
    "orientation": ("Orientation", 180),
    "frequency": ("Frequency", 0.5),
}


def plot_identities(filters: np.ndarray) -> Figure:
    """`filters` is identities x attributes x pixels, here and below."""
    figure = new_figure(0.7, 0.56)
    axes = figure.subplots()
    _show_identities(axes, filters)
    axes.set_title("Each identity's filters")
    return figure


def plot_cells(moving: np.ndarray, still: np.ndarray, units: pd.DataFrame) -> Figure:
    """One seed's filters, above every seed's phase invariance."""
    figure = new_figure(1, 0.74)
    above, below = figure.subfigures(2, height_ratios=[5, 3], squeeze=False)[:, 0]
    pairs = zip(above.subplots(1, 2), (moving, still), CONDITIONS.values(), strict=False)
    for axes, filters, (title, _) in pairs:
        _show_identities(axes, filters)
        axes.set_title(f"Pairs learnt from {title.lower()}")
    panels = below.subplots(1, len(CONDITIONS), sharey=True)
    for axes, (condition, (title, colour)) in zip(panels, CONDITIONS.items(), strict=True):
        invariance = units.loc[units["condition"] == condition, "energy_invariance"].dropna()
        axes.axvspan(MIN_INVARIANCE, 1, color="#EBEBEB", linewidth=0)
        sns.histplot(invariance, bins=20, binrange=(0, 1), color=colour, alpha=1, lw=0, ax=axes)
        share = (invariance >= MIN_INVARIANCE).mean()
        axes.set(xlabel="Phase invariance", xlim=(0, 1), xticks=[0, 0.5, 1])
        axes.set_title(f"{title}:\n{share:.0%} are complex cells")
    panels[0].set_ylabel(f"Identities\n({units['seed'].nunique()} seeds)")
    return figure


def plot_tuning(filters: np.ndarray) -> Figure:
    """Two columns of identities, each with its filters and its three tuning curves."""
    n_rows = math.ceil(len(filters) / 2)
    figure = new_figure(1, 0.1 + 0.072 * n_rows)
    figure.set_layout_engine("none")  # which would take seconds for so many axes
    margins = {"left": 0.02, "right": 0.98, "bottom": 0.08, "top": 0.97, "wspace": 0.3}
    grid = figure.subplots(n_rows, 8, width_ratios=[1.7, 1, 1, 1] * 2, gridspec_kw=margins)
    rows = np.vstack(np.hsplit(grid, 2))
    best = energy_test(filters)[["orientation", "frequency"]].to_numpy()
    colour = METHODS["identities"]["color"]
    for number, (own, (picture, *panels)) in enumerate(zip(filters, rows, strict=False)):
        curves, is_last = tuning_curves(own, *best[number]), (number + 1) % n_rows == 0
        peak = curves["phase"][1].max()
        show_grid(picture, own / abs(own).max(), len(own), "gray", (-1, 1))
        picture.set_anchor("E")
        picture.set_ylabel(number, rotation=0, ha="right", va="center", size=8)
        phases, outputs = curves["outputs"]
        rectified = np.maximum(outputs, 0) / math.sqrt(peak)
        attributes = panels[0].plot(phases, rectified, color=INK, linewidth=0.5, alpha=0.6)
        for axes, (name, (title, end)) in zip(panels, TUNING_AXES.items(), strict=True):
            x, y = curves[name]
            sns.lineplot(x=x, y=y / peak, estimator=None, color=colour, ax=axes)
            axes.set(xlim=(0, end), ylim=(0, 1.1), yticks=[])
            ticks = (0, end) if is_last else ()
            axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks], size=7)
            axes.set_title(title * (number % n_rows == 0), size=8)
    labels = ["The identity's energy", "Its attributes, rectified"]
    figure.legend([axes.lines[0], attributes[0]], labels, loc="lower center", ncols=2)
    return figure


def plot_binary_filters(filters: dict[str, np.ndarray]) -> Figure:
    """The filters of each binary model, by its name."""
    figure = new_figure(1, 0.53)
    for axes, (model, own) in zip(figure.subplots(1, len(filters)), filters.items(), strict=True):
        limit = float(np.quantile(abs(own), 0.998))
        show_grid(axes, own, colours="gray", limits=(-limit, limit))
        axes.set_title(f"{METHODS[model]['label']} filters, from binarised patches")
    return figure


def _show_identities(axes: Axes, filters: np.ndarray) -> None:
    """An identity's filters stand side by side, with a gap before the next identity's."""
    n_identities, n_attributes, n_pixels = filters.shape
    n_across = math.ceil(math.sqrt(n_identities / n_attributes))
    scaled = filters / abs(filters).max(axis=(1, 2), keepdims=True)
    show_grid(axes, scaled.reshape(-1, n_pixels), n_across * n_attributes, "gray", (-1, 1))
    for edge in range(0, n_across * n_attributes + 1, n_attributes):
        axes.axvline(edge, color="white", linewidth=2.5)
    for edge in range(math.ceil(n_identities / n_across) + 1):
        axes.axhline(edge, color="white", linewidth=2.5)
