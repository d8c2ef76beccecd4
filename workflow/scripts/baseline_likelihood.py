import numpy as np
import pandas as pd
from job import logged

from complexcell.data.examples import Examples
from complexcell.evaluation.density_baselines import fit_independent, fit_mixture, log_likelihood
from complexcell.files import save_table

with logged(snakemake):
    data, lines = Examples.load(snakemake.input.dataset), []
    test = data.resample_by_weight().test
    for method, fit in {"mixture": fit_mixture, "independent": fit_independent}.items():
        mixture = fit(data.training_rows(), snakemake.params.seed)
        score = np.mean(
            log_likelihood(mixture, data.encode(test)) + data.schema.compute_log_fractions(test)
        )
        exact = dict.fromkeys(["log_likelihood", "lower", "upper"], score)
        lines.append({"method": method, **exact, "is_reliable": True, "size": len(mixture)})
    save_table(snakemake.output.table, pd.DataFrame(lines))
