import pandas as pd
from job import logged

from complexcell import load
from complexcell.data.data_format import DataFormat
from complexcell.data.examples import Examples
from complexcell.data.tables.writer import convert_to_array
from complexcell.evaluation.density_checks import Statistics
from complexcell.files import save_array, save_table

with logged(snakemake):
    model = load(snakemake.input.model).set_params(backend=snakemake.params.backend)
    data = Examples.load(snakemake.input.dataset)
    samples = model.sample(snakemake.params.n_samples, snakemake.params.n_steps)
    data_format = DataFormat.from_json(model.data_format_)
    texts = data_format.build_codec(model.schema_).format(samples)
    save_table(
        snakemake.output.table, pd.DataFrame(texts, columns=data_format.titles, dtype=object)
    )
    if data.frame is None:
        array = data_format.restore_bits(samples)
    else:
        array = convert_to_array(samples, texts)
    save_array(snakemake.output.array, array)
    Statistics.of(data.encode(samples), data.training_rows()).save(snakemake.output.statistics)
