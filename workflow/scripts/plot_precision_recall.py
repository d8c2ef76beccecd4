import pandas as pd
from job import logged

from complexcell.plots.retrieval import plot_precision_recall
from complexcell.plots.style import save_figure

with logged(snakemake):
    save_figure(plot_precision_recall(pd.read_csv(snakemake.input.table)), snakemake.output)
