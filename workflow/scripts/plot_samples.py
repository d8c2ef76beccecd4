import numpy as np
from job import logged

from complexcell.plots.images import plot_samples
from complexcell.plots.style import save_figure

with logged(snakemake):
    samples = np.load(snakemake.input.samples)
    save_figure(plot_samples(snakemake.params.model, **samples), snakemake.output)
