import math

from job import logged

from complexcell import load
from complexcell.data.dataset import Dataset
from complexcell.files import save_arrays
from complexcell.study.measuring import measure_density, measure_images

with logged(snakemake):
    data, params = Dataset.load(snakemake.input.dataset), snakemake.params
    model = load(snakemake.input.model).set_params(backend=params.backend)
    measures = {"held_out": [record.get("held_out", math.nan) for record in model.history_]}
    if params.n_temperatures:
        measures |= measure_density(model, data, params.n_temperatures)
    if params.n_steps is not None:
        measures |= measure_images(model, data, params.n_steps)
    save_arrays(snakemake.output.measures, **measures)
