from pathlib import Path

from fitting import fit_and_save
from imputing import build_model, read_table
from job import logged

from complexcell.commands.quiet import tell
from workflow.support.sources import Identity

with logged(snakemake):
    table, results = read_table(snakemake), Path(snakemake.config["results_dir"])
    tell(str(table.summary))
    Identity.of(snakemake.config["data"]["source"], snakemake.params.stamp, results).save(results)
    table.summary.save(snakemake.output.summary)
    model = build_model(snakemake, table)
    fit_and_save(
        snakemake, model, model.fit, table.x, table.data_format, True, sample_weight=table.weights
    )
