import sys

import pandas as pd
from job import logged

from complexcell.data.examples import Examples
from complexcell.evaluation.density_checks import Statistics
from complexcell.files import save_table

with logged(snakemake):
    inputs, data = snakemake.input, Examples.load(snakemake.input.dataset)
    density = pd.concat(map(pd.read_csv, [*inputs.likelihoods, inputs.pairwise, inputs.baselines]))
    print(density.to_string(index=False), file=sys.stderr)
    save_table(snakemake.output.density, density)

    held_out = Statistics.of(data.encode(data.resample_by_weight().test), data.training_rows())
    sets = dict(zip(snakemake.params.models, map(Statistics.load, inputs.statistics), strict=True))
    sets["held_out"] = held_out
    checks = [{"method": name, **ours.against(held_out)} for name, ours in sets.items()]
    save_table(snakemake.output.checks, pd.DataFrame(checks))
    held_out.save(snakemake.output.held_out)
