from fitting import fit_examples
from job import logged
from sizes import check_sizes

from complexcell.data.examples import Examples
from complexcell.registry import get_estimator_class

with logged(snakemake):
    data = Examples.load(snakemake.input.dataset)
    if not snakemake.wildcards.run:
        check_sizes(snakemake.config, data.data.x_train.shape)
    model = get_estimator_class(snakemake.wildcards.model)(random_state=snakemake.params.seed)
    fit_examples(snakemake, model, model.fit, data)
