import pandas as pd
from imputing import build_model, read_table
from job import logged

from complexcell.evaluation.imputation import compare, hide, summarise
from complexcell.files import save_table

with logged(snakemake):
    table = read_table(snakemake)
    x, model = pd.DataFrame(table.x), build_model(snakemake, table).set_params(verbose=False)
    holed = x.mask(is_hidden := hide(x, snakemake.params.seed))
    # Only an array holds probabilities.
    model.fit(
        holed if isinstance(table.x, pd.DataFrame) else holed.to_numpy(),
        sample_weight=table.weights,
    )
    errors = compare(model, model.schema_, x, is_hidden)
    save_table(snakemake.output.table, errors)
    save_table(snakemake.output.summary, summarise(errors))
