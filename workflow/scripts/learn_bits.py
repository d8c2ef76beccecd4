import pandas as pd
from job import logged

from complexcell.files import load_arrays, save_table
from complexcell.registry import get_estimator_class
from complexcell.study.photographs import learn_bits

with logged(snakemake):
    pictures = list(load_arrays(snakemake.input.pictures).values())
    Model = get_estimator_class(snakemake.wildcards.model)
    runs = [learn_bits(Model, pictures, seed) for seed in snakemake.params.seeds]
    models, units = zip(*runs, strict=True)
    models[0].save(snakemake.output.model)
    save_table(snakemake.output.units, pd.concat(units))
