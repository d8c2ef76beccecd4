from pathlib import Path

from job import logged
from sizes import check_sizes

from complexcell.commands.quiet import tell
from complexcell.data.discovery import find_source
from complexcell.data.preparation import build_item_table, prepare_examples
from complexcell.data.preprocessing import Preprocessing
from complexcell.files import save_table, save_text
from workflow.support.sources import Identity
lazy from complexcell.data.images.download import fetch_mnist

with logged(snakemake):
    params, output = snakemake.params, snakemake.output
    path, results = snakemake.config["data"]["source"], Path(snakemake.config["results_dir"])
    if snakemake.input.bundle:
        # Not an output, which Snakemake would delete before each rerun.
        directory, mirrors = (
            Path(output.dataset).parent / "mnist",
            snakemake.config["data"]["mirrors"],
        )
        loaded = fetch_mnist(
            directory, mirrors, snakemake.input.bundle, params.per_class, params.seed
        )
    else:
        loaded = find_source(Path(path), **params.reading).draw(params.per_class, params.seed)
    examples = prepare_examples(loaded, params.seed, **params.settings)
    tell(str(loaded.summary))
    check_sizes(snakemake.config, examples.data.x_train.shape)

    Identity.of(path, params.stamp, results).save(results)
    examples.save(output.dataset)
    examples.data_format.save(output.columns)
    save_table(output.table, build_item_table(loaded.names))
    loaded.summary.save(output.summary)
    save_text(output.text, str(loaded.summary))
    if output.get("draw"):
        loaded.data.save(output.draw)
    if steps := examples.data_format.preprocessing:
        Preprocessing(**steps).save(output.steps)
