import numpy as np
from job import logged

from complexcell.data.data_format import DataFormat
from complexcell.plots.images import plot_filters
from complexcell.plots.style import save_figure

with logged(snakemake):
    model, name = snakemake.params.model, snakemake.params.array
    filters = np.load(snakemake.input.model)[name]
    names = DataFormat.load(snakemake.input.columns).unit_names
    save_figure(plot_filters(filters, model, name, names), snakemake.output)
