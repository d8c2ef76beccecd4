import pandas as pd
from job import logged

from complexcell.estimators.serialization import read_model
from complexcell.files import save_table

with logged(snakemake):
    runs = [read_model(path)[1] for path in snakemake.input.models]
    rows = [{"model": run["model"], **record} for run in runs for record in run["history"]]
    columns = ["model", "phase", "update", "train", "held_out"]
    save_table(snakemake.output.table, pd.DataFrame(rows, columns=columns))
