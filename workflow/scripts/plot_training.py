import pandas as pd
from job import logged

from complexcell.plots.style import save_figure
from complexcell.plots.training import plot_training

with logged(snakemake):
    save_figure(plot_training(pd.read_csv(snakemake.input.table)), snakemake.output)
