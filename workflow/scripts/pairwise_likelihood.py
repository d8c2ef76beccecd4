import pandas as pd
from job import logged

from complexcell import ComplexCellModel
from complexcell.data.examples import Examples
from complexcell.evaluation.density_baselines import pairwise_settings
from complexcell.evaluation.tables import likelihood_line
from complexcell.files import save_table

with logged(snakemake):
    data, params = Examples.load(snakemake.input.dataset), snakemake.params
    settings = pairwise_settings(data.schema.layer.n_units) | {"n_updates": params.n_updates}
    options = {"categorical_features": data.categorical_features, "random_state": params.seed}
    model = ComplexCellModel(**settings, **options, backend="numpy").fit(
        data.train, sample_weight=data.weights
    )
    line = likelihood_line("pairwise", model, data.resample_by_weight().test)
    save_table(snakemake.output.table, pd.DataFrame([line]))
