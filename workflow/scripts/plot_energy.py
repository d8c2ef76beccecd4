import pandas as pd
from job import logged

from complexcell.plots.energy import FIGURES, plot_curves
from complexcell.plots.style import save_figures

with logged(snakemake):
    curves = pd.read_csv(snakemake.input.table)
    save_figures([plot_curves(curves, subject) for subject in FIGURES], snakemake.output)
