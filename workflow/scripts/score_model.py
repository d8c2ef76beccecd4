from job import logged

from complexcell import load
from complexcell.data.examples import Examples
from complexcell.evaluation.reranking import score_codes
from complexcell.evaluation.retrieval import scored_rows

with logged(snakemake):
    data, model = (
        Examples.load(snakemake.input.dataset),
        load(snakemake.input.model).set_params(backend="numpy"),
    )
    data = data.select(*scored_rows(data.data))
    model.set_params(code=snakemake.wildcards.code[1:] or "paper")
    if model.code == "slow":
        model.fit_code(data.train)
    codes = model.transform(data.train), model.transform(data.test)
    scores = score_codes(
        *codes, data.data, snakemake.params.max_k, bool(snakemake.wildcards.ranking)
    )
    scores.save(snakemake.output.scores)
