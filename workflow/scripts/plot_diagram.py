from job import logged

from complexcell.plots.diagrams import plot_harmonium, plot_hierarchy
from complexcell.plots.style import save_figure

with logged(snakemake):
    plot = {"scm": plot_harmonium, "ccm": plot_hierarchy}[snakemake.params.model]
    save_figure(plot(), snakemake.output)
