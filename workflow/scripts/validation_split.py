from job import logged

from complexcell.data.examples import Examples

with logged(snakemake):
    Examples.load(snakemake.input.dataset).validation().save(snakemake.output.dataset)
