import pandas as pd
from job import logged

from complexcell import load
from complexcell.data.examples import Examples
from complexcell.evaluation.tables import likelihood_line
from complexcell.files import save_array, save_table

with logged(snakemake):
    model = load(snakemake.input.model).set_params(backend=snakemake.params.backend)
    line = likelihood_line(
        model.name, model, Examples.load(snakemake.input.dataset).resample_by_weight().test
    )
    save_table(snakemake.output.table, pd.DataFrame([line]))
    save_array(
        snakemake.output.couplings,
        model.couplings().astype("float32")
        if model.n_features_in_ <= snakemake.params.max_coupled
        else [],
    )
