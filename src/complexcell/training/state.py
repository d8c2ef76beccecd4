"""All that training makes: a model, its history, and what more training continues from."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NotRequired, Self, TypedDict

import numpy as np

from complexcell.models.base import Arrays
from complexcell.models.layer import Layer
from complexcell.models.mixture import Mixture
from complexcell.models.rows import Marginals, Rows
from complexcell.models.strata import Strata
from complexcell.settings import ResolvedSettings
from complexcell.training.streaming import StreamTrainer
from complexcell.training.trainer import OptimizerState

MAX_RECENT_ROWS = 4_000


class Record(TypedDict):
    """The mean pseudo-log-likelihood of some rows of each split."""

    update: int
    phase: str
    train: float
    held_out: NotRequired[float]


@dataclass(frozen=True)
class TrainingState:
    arrays: Arrays
    layer: Layer
    marginals: Marginals | None = None  # of the training rows
    mixture: Mixture | None = None  # of the training rows
    strata: Strata | None = None
    settings: ResolvedSettings | None = None
    backend: str | None = None
    n_updates: int = 0
    history: list[Record] = field(default_factory=list)
    # The rest is not saved with a model.
    optimizer_state: OptimizerState | None = None
    stream_seed: int | None = None
    stream_trainer: StreamTrainer | None = None
    recent_rows: Rows | None = None  # of `partial_fit`, whose mixture is fitted only when needed

    def add_recent_rows(self, rows: Rows) -> Self:
        packed = rows.complete_independently(rows.marginals.logits, np.random.default_rng(0)).values
        if self.recent_rows is not None:
            packed = np.concatenate([self.recent_rows.values, packed])
        return replace(self, recent_rows=Rows(packed[-MAX_RECENT_ROWS:], self.layer))

    @cached_property
    def clusters(self) -> Mixture | None:
        """Of all the rows that it has been trained on, as far as they are known."""
        if self.recent_rows is None:
            return self.mixture
        recent = Mixture.fit(self.recent_rows)
        return recent if self.mixture is None else self.mixture.join(recent, 0.5)
