from job import logged

from complexcell.data.dataset import Dataset
from complexcell.plots.images import plot_digits
from complexcell.plots.style import save_figure

with logged(snakemake):
    data = Dataset.load(snakemake.input.dataset)
    save_figure(plot_digits(data.x_train, data.y_train), snakemake.output)
