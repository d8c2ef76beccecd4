from fitting import fit_examples
from job import logged

from complexcell import load
from complexcell.data.examples import Examples

with logged(snakemake):
    model = load(snakemake.input.model)
    fit_examples(snakemake, model, model.finetune, Examples.load(snakemake.input.dataset))
