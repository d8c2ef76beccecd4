"""What the jobs that train share."""

import shutil
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from complexcell.data.data_format import DataFormat
from complexcell.data.examples import Examples
from workflow.support.provenance import save_provenance


def fit_examples(snakemake: Any, model: Any, fit: Callable[..., Any], data: Examples) -> None:
    params = snakemake.params
    options = {"backend": params.backend, "categorical_features": data.categorical_features}
    model.set_params(**params.settings, **options, verbose=True)
    # Only the paper's recipe sees the test items: it scores them, and chooses nothing by them.
    more = {"X_val": data.test if model.recipe == "paper" else None, "sample_weight": data.weights}
    fit_and_save(
        snakemake, model, fit, data.train, data.data_format, params.get("keeps_log_z"), **more
    )


def fit_and_save(
    snakemake: Any,
    model: Any,
    fit: Callable[..., Any],
    x: Any,
    data_format: DataFormat,
    keeps_log_z: bool,
    **options: Any,
) -> None:
    path = Path(snakemake.output.model)
    # Not an output, which Snakemake would delete when the job fails.
    directory, seconds = path.with_suffix(".checkpoint"), snakemake.config["checkpoint_seconds"]
    fit(x, checkpoint_dir=directory, checkpoint_seconds=seconds, **options)
    if keeps_log_z:
        model.get_log_partition()
    codecs = data_format.build_codec(model.schema_).column_codecs
    data_format = replace(data_format, notations=[codec.prune_notation() for codec in codecs])
    model.set_params(backend="auto", verbose=False).set_data_format(data_format.to_json())
    model.save(path)
    save_provenance(snakemake.log.provenance, backend=model.backend_, settings=model.settings_)
    shutil.rmtree(directory, ignore_errors=True)
