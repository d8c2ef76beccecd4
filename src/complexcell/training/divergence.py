"""The signs that training has diverged or collapsed."""

import math

import numpy as np

from complexcell.models.bound import BoundModel
from complexcell.models.rows import Rows
from complexcell.training.trainer import Trainer

MAX_PARAMETER = 1e3  # those of a stable run stay near 10 or below


class Diverged(Exception):
    """A recipe either recovers from this, or tells the user what to change."""

    def __init__(self, trainer: Trainer, symptom: str) -> None:
        name = trainer.phase.name.capitalize()
        super().__init__(f"{name} diverged by update {trainer.update_count:,}: {symptom}.")


def check_parameters(trainer: Trainer) -> None:
    arrays = map(trainer.state.read, trainer.initial_model.arrays)
    if not all(np.abs(array).max() < MAX_PARAMETER for array in arrays):
        raise Diverged(trainer, f"a parameter has passed {MAX_PARAMETER:g}")


def check_score(trainer: Trainer, score: float) -> None:
    # Twice as bad as a uniform distribution, which the initial model already beats.
    if not score > -2 * math.log(2) * trainer.rows.n_units:
        raise Diverged(trainer, f"the pseudo-log-likelihood is {score:.4g}")


def check_hidden_units(trainer: Trainer, rows: Rows) -> None:
    """Saturation leaves small parameters and a fair likelihood, but units that ignore the data."""
    if _is_saturated(trainer.get_model(), rows) and not _is_saturated(trainer.initial_model, rows):
        raise Diverged(trainer, "nearly all hidden units are stuck on or off")


def has_collapsed(initial: BoundModel, final: BoundModel) -> bool:
    """A CCM's gradient vanishes with its filters, so they cannot return from zero."""
    return not final.model_class.IS_LINEAR and bool(
        abs(final.filters).max() < initial.filters.std()
    )


def _is_saturated(model: BoundModel, rows: Rows) -> bool:
    means = model.hidden_means(rows)
    is_off, is_on = means.max(axis=0) < 0.01, means.min(axis=0) > 0.99
    return bool(np.mean(is_off | (is_on & model.model_class.IS_LINEAR)) >= 0.9)
