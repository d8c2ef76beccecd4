import pandas as pd
from job import logged

from complexcell.plots.study import plot_sweep
from complexcell.plots.style import save_figure

with logged(snakemake):
    runs = pd.read_csv(snakemake.input.table, converters={"variant": str})
    save_figure(plot_sweep(runs), snakemake.output)
