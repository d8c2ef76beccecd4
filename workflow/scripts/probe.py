import pandas as pd
from job import logged

from complexcell import load
from complexcell.data.dataset import Dataset
from complexcell.evaluation.probe import probe_model
from complexcell.files import save_table

with logged(snakemake):
    x = Dataset.load(snakemake.input.dataset).x_train
    tables = [
        probe_model(load(path).set_params(backend="numpy"), x) for path in snakemake.input.models
    ]
    save_table(snakemake.output.table, pd.concat(tables))
