from job import logged

from complexcell import load
from complexcell.data.dataset import Dataset
from complexcell.files import save_arrays

with logged(snakemake):
    data, params = Dataset.load(snakemake.input.dataset), snakemake.params
    start = data.x_test[data.y_test[: params.n_chains].argsort(kind="stable")]
    model = load(snakemake.input.model).set_params(backend=params.backend)
    end = model.sample(start, params.n_steps, model.random_state).astype(start.dtype)
    save_arrays(snakemake.output.samples, start=start, end=end, n_steps=params.n_steps)
