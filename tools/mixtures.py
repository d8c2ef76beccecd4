"""Hold the default models to mixtures whose truth is known.

python -m tools.mixtures results/reference/mixtures.csv
"""

import sys
from pathlib import Path
from typing import Any

from complexcell.registry import MODELS, get_estimator_class
from tools.clusters import Clusters
from tools.runs import ONE_CORE, complete

MIXTURES = ["plain 2 x 500", "plain 10 x 100", "plain 20 x 200", "plain 32 x 150"]
MIXTURES += ["sparse 12 x 300", "nested 16 x 200"]
N_KNOWN = 10  # columns, in a row that is restored


def clusters_of(data: str, seed: int) -> Clusters:
    kind, n_clusters, _, n_columns = data.split()
    return getattr(Clusters, kind)(int(n_clusters), int(n_columns), seed)


def measure(data: str, method: str, seed: int) -> dict[str, Any]:
    truth = clusters_of(data, seed)
    x, test = truth.draw(3000), truth.draw(1000)
    model = get_estimator_class(method)(random_state=seed, **ONE_CORE).fit(x)
    bounds = model.likelihood_bounds(test)
    exact = -model.free_energy(test).mean() - truth.log_z(model)
    known = truth.rng.random((200, x.shape[1])) < N_KNOWN / x.shape[1]
    errors = model.restore(test[:200], missing=~known) - truth.posterior_means(test[:200], known)
    return {
        "total_variation": truth.total_variation(model.sample(2000), x),
        "shortfall": exact / truth.log_likelihood(test).mean() - 1,
        "flattery": bounds.value - exact,
        "is_reliable": bounds.is_reliable,
        "restoration_error": abs(errors[~known]).mean(),
    }


if __name__ == "__main__":
    runs = ({"data": d, "method": m, "seed": s} for s in range(3) for d in MIXTURES for m in MODELS)
    complete(Path(sys.argv[1]), runs, measure)
