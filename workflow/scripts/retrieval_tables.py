from job import logged

from complexcell.evaluation.retrieval import Retrieval
from complexcell.evaluation.tables import curve_table, knn_table, summary_table
from complexcell.files import save_table

with logged(snakemake):
    scores = {method: Retrieval.load(path) for method, path in snakemake.input.items()}
    save_table(snakemake.output.summary, summary_table(scores))
    save_table(snakemake.output.curves, curve_table(scores))
    save_table(snakemake.output.knn, knn_table(scores))
