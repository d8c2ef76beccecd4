from job import logged

from complexcell import load
from complexcell.data.dataset import Dataset
from complexcell.evaluation.denoising import damage
from complexcell.files import save_arrays

with logged(snakemake):
    data, params = Dataset.load(snakemake.input.dataset), snakemake.params
    model = load(snakemake.input.model).set_params(backend=params.backend)
    restored = [
        model.restore(d.x, d.flip_rate, d.missing, params.n_steps, model.random_state) > 0.5
        for d in damage(data.x_test, **params.damage)
    ]
    save_arrays(snakemake.output.restored, **{snakemake.wildcards.model: restored})
