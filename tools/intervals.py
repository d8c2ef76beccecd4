"""How often intervals from multiple imputation cover a known truth.

python -m tools.intervals results/reference/coverage.csv
"""

import sys
from pathlib import Path

import numpy as np
from scipy import stats

from complexcell import ComplexCellModel
from tools.runs import ONE_CORE, complete

N_RUNS, N_ROWS, N_COLUMNS, N_DRAWS = 100, 500, 6, 20
AGREEMENT, TRUTH = 0.8, 0.5  # of each answer with a hidden opinion, and the share of yes
MISSING = 0.6, 0.1  # the first answer's chance, if most of the next three are yes, and if not


def covers(shares: np.ndarray, n_rows: int) -> bool:
    """By Rubin's rules."""
    within = np.mean(shares * (1 - shares)) / n_rows
    between = (1 + 1 / len(shares)) * shares.var(ddof=1) if len(shares) > 1 else 0
    freedom = (len(shares) - 1) * (1 + within / between) ** 2 if between else n_rows - 1
    reach = stats.t.ppf(0.975, freedom) * (within + between) ** 0.5
    return bool(abs(shares.mean() - TRUTH) <= reach)


def measure(seed: int) -> dict[str, bool]:
    rng = np.random.default_rng(seed)
    opinions = rng.random((N_ROWS, 1)) < TRUTH
    x = (opinions == (rng.random((N_ROWS, N_COLUMNS)) < AGREEMENT)).astype(float)
    is_gap = rng.random(N_ROWS) < np.where(x[:, 1:4].sum(axis=1) > 1, *MISSING)
    x[is_gap, 0] = np.nan
    model = ComplexCellModel(random_state=seed, **ONE_CORE).fit(x)
    draws = model.impute(np.tile(x, (N_DRAWS, 1)), sample_posterior=True)
    return {
        "complete_rows": covers(x[~is_gap, :1].mean(axis=0), N_ROWS - int(is_gap.sum())),
        "imputed": covers(draws[:, 0].reshape(N_DRAWS, -1).mean(axis=1), N_ROWS),
    }


if __name__ == "__main__":
    complete(Path(sys.argv[1]), ({"seed": seed} for seed in range(N_RUNS)), measure)
