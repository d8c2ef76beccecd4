"""The search finds the spurious modes that no other chain enters."""

import numpy as np
import pytest
from sklearn.exceptions import ConvergenceWarning
from support.programs import bind_model

from complexcell import ComplexCellModel, SimpleCellModel
from complexcell.backends.cpu import Cpu
from complexcell.inference.spurious import find_spurious
from complexcell.models.rows import Rows
from complexcell.training.callbacks import EnterSpuriousModes
from complexcell.training.optimizers import Momentum
from complexcell.training.trainer import Phase, Trainer

N_UNITS = 60
ROWS = np.random.default_rng(0).random((200, N_UNITS)) < 0.5
PATTERN = np.arange(N_UNITS) % 2


def create_parameters(strength):
    """Fair coins, but for one row and its opposite, which have e^59 times their mass."""
    p = {"J": [2 * PATTERN - 1], "V": [[0.6 * strength]], "alpha": 0 * PATTERN, "gamma": [-440]}
    return {name: np.float32(array) for name, array in p.items()}


def test_it_finds_a_filter_that_runs_away_and_nothing_in_a_sound_model():
    def search(strength):
        return find_spurious(
            bind_model(create_parameters(strength), Cpu()),
            Rows.from_array(ROWS),
            np.zeros(N_UNITS),
            32,
            np.random.default_rng(0),
        )

    assert abs(2 * (search(1)[0] == PATTERN).mean() - 1) == 1
    assert len(search(0)) == 0


def test_a_spurious_mode_that_holds_no_row_makes_log_z_unreliable():
    model = ComplexCellModel.from_arrays(**create_parameters(1))
    with pytest.warns(ConvergenceWarning, match="spurious mode"):
        log_z = model.log_partition(ROWS, n_temperatures=100, random_state=0)
    assert (
        log_z.value == pytest.approx(0.6 * 30**2 - 440 + np.log(2), abs=1) and not log_z.is_reliable
    )


def test_rare_pixels_that_hold_each_other_on_are_found():
    groups = np.repeat(np.eye(3), 10, axis=1)
    model = SimpleCellModel.from_arrays(4 * groups + 4, np.full(30, -6), np.full(3, -85))
    with pytest.warns(ConvergenceWarning, match="spurious mode"):
        log_z = model.log_partition(
            np.zeros((99, 30)), method="ais", n_temperatures=100, random_state=0
        )
    assert log_z.value == pytest.approx(model.log_partition(np.eye(30)).value, abs=2)


def test_training_sends_chains_into_a_spurious_mode_and_removes_it():
    rates = {"filters": 0.001, "pooling": 0.001, "bias": 0}
    for searches in (False, True):
        phase = Phase(
            "training",
            1024,
            20,
            20,
            1,
            Momentum(0),
            rates,
            callbacks=(EnterSpuriousModes(128),) * searches,
        )
        trainer = Trainer(bind_model(create_parameters(1), Cpu()), Rows.from_array(ROWS), phase, 0)
        trainer.advance(1024)
        log_density = trainer.get_model().log_density(Rows.from_array(PATTERN[None]))
        assert (log_density > N_UNITS * np.log(2)) != searches
