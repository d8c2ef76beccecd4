"""What the jobs of `impute` share."""

from pathlib import Path
from typing import Any

from complexcell.data.discovery import find_source
from complexcell.data.preparation import TrainingTable, read_training_table
from complexcell.estimators.ccm import ComplexCellModel


def read_table(snakemake: Any) -> TrainingTable:
    path, options = Path(snakemake.config["data"]["source"]), snakemake.params.reading
    return read_training_table(
        find_source(path, **options | {"kind": "matrix", "include_labels": True})
    )


def build_model(snakemake: Any, table: TrainingTable) -> ComplexCellModel:
    params = snakemake.params
    options = {"random_state": params.seed, "backend": params.backend, "verbose": True}
    return ComplexCellModel(
        **params.settings, **options, categorical_features=table.categorical_features
    )
