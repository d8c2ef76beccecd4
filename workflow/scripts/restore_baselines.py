from job import logged

from complexcell.data.dataset import Dataset
from complexcell.evaluation.denoising import restore_by_baselines
from complexcell.files import save_arrays

with logged(snakemake):
    restored = restore_by_baselines(
        Dataset.load(snakemake.input.dataset), **snakemake.params.damage
    )
    save_arrays(snakemake.output.restored, **restored)
