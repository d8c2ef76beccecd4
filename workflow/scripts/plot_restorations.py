from job import logged

from complexcell.data.dataset import Dataset
from complexcell.evaluation.denoising import damage
from complexcell.files import load_arrays
from complexcell.plots.examples import plot_restorations
from complexcell.plots.style import save_figure

with logged(snakemake):
    clean = Dataset.load(snakemake.input.dataset).x_test
    restored = {k: v for path in snakemake.input.restored for k, v in load_arrays(path).items()}
    damaged = damage(clean, **snakemake.params.damage)
    save_figure(plot_restorations(clean, damaged, restored), snakemake.output)
