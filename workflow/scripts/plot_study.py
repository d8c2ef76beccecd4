import pandas as pd
from job import logged

from complexcell.plots.study import plot_bands, plot_pca_sweep
from complexcell.plots.style import save_figures

with logged(snakemake):
    bands, sweep = pd.read_csv(snakemake.input.bands), pd.read_csv(snakemake.input.pca)
    figures = [plot_bands(bands, as_lead=False), plot_bands(bands, as_lead=True)]
    save_figures([*figures, plot_pca_sweep(sweep)], snakemake.output)
