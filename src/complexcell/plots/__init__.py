"""Figures. The three calls here draw a fitted model. The modules draw the workflow's results."""

# Lazy, so that a job loads only the module that draws its own figure.
lazy from complexcell.plots.fitted import plot_filters, plot_probe, plot_training

__all__ = ["plot_filters", "plot_probe", "plot_training"]
