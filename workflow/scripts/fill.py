from pathlib import Path

import numpy as np
import pandas as pd
from job import logged

from complexcell import load
from complexcell.commands.table_imputation import impute_blocks
from complexcell.data.data_format import DataFormat
from complexcell.data.new_data import NewData
from complexcell.data.options import ReaderOptions
from complexcell.data.tables.writer import write_parquet, write_table
from complexcell.files import save_table, write_atomically

with logged(snakemake):
    model = load(snakemake.input.model).set_params(backend="numpy")
    output, seed = snakemake.output, snakemake.params.seed
    path, data_format = (
        Path(snakemake.config["data"]["source"]),
        DataFormat.from_json(model.data_format_),
    )
    codec = data_format.build_codec(model.schema_)
    source = NewData(path, data_format, codec, ReaderOptions(**snakemake.params.reading))

    blocks = list(impute_blocks(model, source, np.random.default_rng(seed), list_cells=True))
    frames, dialect = [block.frame for block in blocks], blocks[0].source.dialect
    with write_atomically(output.table) as file:
        write_table(file, frames, dialect)
    if output.parquet:
        with write_atomically(output.parquet) as file:
            write_parquet(file, frames, path)
    save_table(output.cells, pd.concat(block.imputed_cells for block in blocks))

    for number, draw_path in enumerate(output.draws, 1):
        rng = np.random.default_rng([seed, number])
        draws = impute_blocks(model, source, rng, sample_posterior=True)
        with write_atomically(draw_path) as file:
            write_table(file, (block.frame for block in draws), dialect)
