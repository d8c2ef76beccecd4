import pandas as pd
from job import logged

from complexcell import load
from complexcell.data.examples import Examples
from complexcell.evaluation.retrieval import Retrieval
from complexcell.evaluation.tables import summary_table
from complexcell.files import save_table

MAX_ROWS = 2_000

with logged(snakemake):
    table = pd.DataFrame(snakemake.params.runs, columns=["variant", "model"])
    if scores := {path: Retrieval.load(path) for path in snakemake.input.scores}:
        table = table.join(summary_table(scores).drop(columns="method"))
    x = Examples.load(snakemake.input.dataset).resample_by_weight().test[:MAX_ROWS]
    models = (load(path).set_params(backend="numpy") for path in snakemake.input.models)
    table["held_out"] = [model.score(x) for model in models]
    save_table(snakemake.output.table, table)
