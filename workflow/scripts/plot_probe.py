import numpy as np
import pandas as pd
from job import logged

from complexcell.plots.energy import plot_pooling, plot_probe
from complexcell.plots.style import save_figures

with logged(snakemake):
    units, ccm = pd.read_csv(snakemake.input.table), np.load(snakemake.input.model)
    save_figures([plot_probe(units), plot_pooling(units, ccm["J"], ccm["V"])], snakemake.output)
