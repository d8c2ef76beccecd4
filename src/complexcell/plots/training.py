"""A model's score along its training."""

import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure

from complexcell.plots.style import METHODS, by_method, new_figure, share_legend


def plot_training(history: pd.DataFrame) -> Figure:
    figure = new_figure(1, 0.45)
    axes = figure.subplots()
    splits = {"held_out": "Held out", "train": "Training"}
    scores = history.melt(["model", "update"], [s for s in splits if s in history]).dropna()
    style = by_method(scores["model"]) | {"style": list(scores["variable"].map(splits))}
    if len(scores):
        sns.lineplot(scores, x="update", y="value", marker=".", mew=0, ax=axes, **style)
    for model, run in history.groupby("model"):
        if (is_tuning := run["phase"] == "fine-tuning").any():
            span = max(run["update"][~is_tuning], default=0), run["update"].max()
            axes.axvspan(*span, color=METHODS[str(model)]["color"], alpha=0.12, linewidth=0)
            axes.text(
                span[0], 0.02, "fine-tuning ", ha="right", transform=axes.get_xaxis_transform()
            )
    axes.set(xlim=(0, None), xlabel="Updates", ylabel="Pseudo-log-likelihood (nats)")
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.grid()
    share_legend(figure, "right center")
    return figure


def plot_em(history: list[float]) -> Figure:
    figure = new_figure(0.8, 0.45)
    axes = figure.subplots()
    sns.lineplot(history, marker=".", mew=0, color=METHODS["identities"]["color"], ax=axes)
    axes.set(xlim=(0, None), xlabel="Steps of EM", ylabel="Log-likelihood (nats a frame)")
    axes.grid()
    return figure
