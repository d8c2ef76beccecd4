"""Imputing a file with a fitted model, for the command and for the workflow."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from complexcell.data.new_data import NewData
from complexcell.data.tables.items import get_texts
from complexcell.data.tables.reader import Table
from complexcell.data.tables.writer import fill_table
from complexcell.estimators.machine import BoltzmannMachine


class ImputedBlock(NamedTuple):
    source: Table
    frame: pd.DataFrame  # all of the source's columns
    imputed_cells: pd.DataFrame | None  # a line for each, if they were asked for


def impute_blocks(
    model: BoltzmannMachine,
    new_data: NewData,
    rng: np.random.Generator,
    sample_posterior: bool = False,
    list_cells: bool = False,
) -> Iterator[ImputedBlock]:
    start_index = 0
    for table, indices, codec in new_data.read_tables():
        x, is_missing = codec.parse(table.cells.select_columns(indices), new_data.ignore_unknown)
        if not list_cells:
            imputed, imputed_cells = model.impute(x, sample_posterior, rng), None
        else:
            imputed, probabilities = model.impute(
                x, sample_posterior, rng, return_probabilities=True
            )
            texts = codec.format(imputed)
            rows, columns = np.nonzero(is_missing & pd.notna(texts))
            names = table.cells.names
            ids = {
                name: get_texts(table.cells, names.index(name))[rows]
                for name in new_data.data_format.id_names
            }
            listing = {
                "row": start_index + rows,
                "column": np.array(names, object)[indices][columns],
                "value": texts[rows, columns],
                "probability": probabilities[rows, columns],
            }
            imputed_cells = pd.concat([pd.DataFrame(ids), pd.DataFrame(listing)], axis=1)
        yield ImputedBlock(
            table, fill_table(table, indices, codec, imputed, is_missing), imputed_cells
        )
        start_index += len(table.cells)
