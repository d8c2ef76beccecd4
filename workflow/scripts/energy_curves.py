from job import logged

from complexcell.energy_model.experiments import curves_table
from complexcell.files import save_table

with logged(snakemake):
    save_table(snakemake.output.table, curves_table())
