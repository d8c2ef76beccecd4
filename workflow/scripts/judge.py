import pandas as pd
from job import logged

from complexcell import load
from complexcell.data.examples import Examples
from complexcell.files import save_table

with logged(snakemake):
    model = load(snakemake.input.model).set_params(backend=snakemake.params.backend)
    bounds = model.likelihood_bounds(
        Examples.load(snakemake.input.dataset).resample_by_weight().test
    )
    trial = {"model": model.name, "n_hidden": model.n_hidden, "weight_decay": model.weight_decay}
    table = pd.DataFrame([trial | bounds._asdict()]).rename(columns={"value": "log_likelihood"})
    save_table(snakemake.output.table, table)
