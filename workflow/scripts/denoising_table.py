from job import logged

from complexcell.data.dataset import Dataset
from complexcell.evaluation.denoising import damage
from complexcell.files import load_arrays, save_table
from complexcell.registry import MODELS
from complexcell.study.tables import denoising_table

with logged(snakemake):
    files, clean = snakemake.input, Dataset.load(snakemake.input.dataset).x_test
    restored = {name: [x] for name, x in load_arrays(files.baselines).items()}
    restored |= {name: [load_arrays(path)[name] for path in files[name]] for name in MODELS}
    damaged = damage(clean, **snakemake.params.damage)
    save_table(snakemake.output.table, denoising_table(clean, damaged, restored))
