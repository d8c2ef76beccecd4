"""What the auto recipe does on the host, between updates of its persistent phase."""

from dataclasses import dataclass

import numpy as np

from complexcell.inference.spurious import find_spurious
from complexcell.training.trainer import Trainer


@dataclass(frozen=True)
class RestartChains:
    """From the data. Otherwise a mode that no chain enters could gain mass unseen."""

    fraction: float
    interval: int = 128

    def __call__(self, trainer: Trainer, rng: np.random.Generator) -> None:
        chains = trainer.state.read("chains")
        if (is_restarted := rng.random(len(chains)) < self.fraction).any():
            indices = trainer.rows.draw_spaced_indices(len(chains), rng)[is_restarted]
            chains[is_restarted] = trainer.get_complete_rows()[indices].binarize(rng).to_numpy()
            trainer.state.write("chains", chains)


@dataclass(frozen=True)
class EnterSpuriousModes:
    """A few chains move to the modes that a search finds, so that training removes those."""

    min_search_chains: int
    max_moved_chains: int = 3
    interval: int = 256

    def __call__(self, trainer: Trainer, rng: np.random.Generator) -> None:
        model, logits = trainer.get_model(), trainer.rows.marginals.logits
        n_chains = max(self.min_search_chains, len(model.filters))
        candidates = find_spurious(model, trainer.get_complete_rows(), logits, n_chains, rng)
        if len(candidates := candidates[: self.max_moved_chains]):
            chains = trainer.state.read("chains")
            chains[rng.choice(len(chains), len(candidates), replace=False)] = candidates
            trainer.state.write("chains", chains)


@dataclass(frozen=True)
class AverageParameters:
    """Each step leaves narrow modes where no chain happens to be. They cancel in the mean."""

    start_update: int
    interval: int = 128

    def __call__(self, trainer: Trainer, rng: np.random.Generator) -> None:
        if trainer.update_count > self.start_update:
            for name, array in trainer.get_model().arrays.items():
                trainer.sums[name] += array
            trainer.summed_count += 1
