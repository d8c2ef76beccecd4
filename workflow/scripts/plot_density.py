import numpy as np
from job import logged

from complexcell.data.examples import Examples
from complexcell.evaluation.density_checks import Statistics
from complexcell.plots.density import plot_checks, plot_couplings, plot_new_images
from complexcell.plots.style import save_figure

with logged(snakemake):
    inputs, models, data = (
        snakemake.input,
        snakemake.params.models,
        Examples.load(snakemake.input.dataset),
    )
    statistics = dict(zip(models, map(Statistics.load, inputs.statistics), strict=True))
    figure = plot_checks(
        Statistics.load(inputs.held_out),
        statistics,
        data.data_format.unit_names,
        data.frame is None,
    )
    save_figure(figure, snakemake.output.checks)
    couplings = dict(zip(models, map(np.load, inputs.couplings), strict=True))
    save_figure(plot_couplings(couplings, data.data_format.names), snakemake.output.couplings)
    if snakemake.output.images:
        held_out = data.data.x_test
        rows = (np.load(path).reshape(-1, held_out.shape[1]) for path in inputs.samples)
        figure = plot_new_images(held_out, dict(zip(models, rows, strict=True)))
        save_figure(figure, snakemake.output.images)
