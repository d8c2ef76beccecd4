"""Score the default SCM on two protein families, whose sequences are weighted by similarity.

python -m tools.proteins FOLDER results/reference/proteins.csv
"""

import gzip
import sys
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from Bio.SeqIO.FastaIO import SimpleFastaParser

from complexcell import SimpleCellModel
from complexcell.data.tables.weights import compute_similarity_weights
from tools.runs import ONE_CORE, complete, timed

LETTERS = pd.CategoricalDtype(list("-ACDEFGHIKLMNPQRSTVWY"))
FIRST_RESIDUE = 24  # of TEM-1
CONTACT, SEPARATION = 8, 5  # the most angstroms, and the fewest sites apart


def fitted(path: Path, seed: int) -> tuple[Any, pd.DataFrame, np.ndarray, float]:
    """The sites are named by their places in the first sequence."""
    with gzip.open(path, "rt") as file:
        table = pd.DataFrame(list(letters) for _, letters in SimpleFastaParser(file))
    table = table.loc[:, table.iloc[0].isin(LETTERS.categories)]
    table = table[table.isin(LETTERS.categories).all(axis=1)].astype(LETTERS)
    weights = compute_similarity_weights(table.apply(lambda site: site.cat.codes).to_numpy())
    model = SimpleCellModel(random_state=seed, **ONE_CORE)
    return model, table, weights, timed(lambda: model.fit(table, sample_weight=weights))[1]


def pair_covariances(table: pd.DataFrame, weights: np.ndarray | None = None) -> np.ndarray:
    sites = np.arange(table.shape[1]).repeat(len(LETTERS.categories))
    return np.cov(pd.get_dummies(table).to_numpy().T, aweights=weights)[sites[:, None] < sites]


def measure(folder: Path, seed: int) -> dict[str, Any]:
    model, table, weights, seconds = fitted(folder / "PF00014.fasta.gz", seed)
    pairs = pd.read_csv(folder / "PF00014-distances.csv.gz").query(f"j - i >= {SEPARATION}")
    pairs["strength"] = model.couplings()[pairs["i"], pairs["j"]]
    covariances = pair_covariances(table, weights), pair_covariances(model.sample(10_000))
    found = {
        "contacts": (pairs.nlargest(table.shape[1], "strength")["angstroms"] < CONTACT).mean(),
        "pair_correlation": np.corrcoef(covariances)[0, 1],
        "pf00014_seconds": seconds,
    }

    model, table, _, seconds = fitted(folder / "BLAT.a2m.gz", seed)
    mutants = pd.read_csv(folder / "BLAT-mutants.csv.gz")
    mutants["site"] = mutants["mutant"].str[1:-1].astype(int) - FIRST_RESIDUE
    mutants = mutants[mutants["site"].isin(table.columns)].reset_index()
    rows = table.iloc[[0] * len(mutants)].reset_index(drop=True)
    for site, group in mutants.groupby("site"):
        rows.loc[group.index, site] = group["mutant"].str[-1]
    spearman = mutants["fitness"].corr(pd.Series(-model.free_energy(rows)), "spearman")
    return found | {"spearman": spearman, "blat_seconds": seconds}


if __name__ == "__main__":
    runs = ({"seed": seed} for seed in range(3))
    complete(Path(sys.argv[2]), runs, partial(measure, Path(sys.argv[1])))
