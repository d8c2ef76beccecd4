"""Resuming a phase of training, so that it ends exactly as if it had never stopped."""

import hashlib
import inspect
import json
import logging
import time
from contextlib import suppress
from pathlib import Path

import numpy as np

from complexcell.errors import InputError
from complexcell.files import digest_files, load_arrays, save_arrays
from complexcell.models.rows import Rows
from complexcell.training.state import Record
from complexcell.training.trainer import Trainer

_PACKAGE = Path(__file__).parents[1]
_logger = logging.getLogger("complexcell")


class Checkpoint:
    """A file that belongs to one run: these settings, data, code and initial parameters."""

    def __init__(
        self, directory: Path, seconds: float, trainer: Trainer, scored: list[Rows]
    ) -> None:
        self.path = directory / f"{trainer.phase.name}.npz"
        self.seconds, self.trainer = seconds, trainer
        self.key = _compute_key(trainer, scored)
        self.last_save_time = time.monotonic()

    def resume(self) -> list[Record]:
        """Move the trainer to where the run stopped, and return its records so far."""
        if not self.path.exists():
            return []
        try:
            saved = load_arrays(self.path)
        except InputError:
            _logger.warning("Restarting the phase, because %s is damaged.", self.path)
            return []
        if str(saved.get("key")) != self.key:
            _logger.warning("Restarting the phase, because %s belongs to another run.", self.path)
            return []
        (trainer := self.trainer).restore(saved)
        _logger.info("Resuming from update %d of %s.", trainer.update_count, trainer.phase.name)
        return json.loads(str(saved["records"]))

    def save_if_due(self, records: list[Record]) -> None:
        is_finished = self.trainer.update_count == self.trainer.phase.n_updates
        if not is_finished and time.monotonic() - self.last_save_time < self.seconds:
            return
        try:
            save_arrays(self.path, **self.trainer.save(), key=self.key, records=json.dumps(records))
        except OSError as error:  # there may be space again by the time the model is ready
            _logger.warning("Continuing without a new checkpoint: %s.", error)
        self.last_save_time = time.monotonic()


def load_or_store_seed(directory: Path, new_seed: int) -> int:
    """For a run that was given no seed: the one that it drew when it first used `directory`."""
    path = directory / "seed.npz"
    with suppress(OSError, InputError, KeyError):
        return int(load_arrays(path)["seed"])
    with suppress(OSError):  # the first checkpoint will report it
        save_arrays(path, seed=new_seed)
    return new_seed


def _compute_key(trainer: Trainer, scored: list[Rows]) -> str:
    rows, device, data_hash = trainer.rows, trainer.initial_model.device, hashlib.sha256()
    arrays = [*trainer.save().values(), *(split.get_stored() for split in (rows, *scored))]
    for array in arrays + [a for a in (rows.observed, rows.weights) if a is not None]:
        data_hash.update(repr(array.shape).encode())
        data_hash.update(np.ascontiguousarray(array).data)
    directories = [_PACKAGE / name for name in ("training", "inference", "models", "backends")]
    directories.append(Path(inspect.getfile(type(device))).parent)
    sources = (path for directory in directories for path in directory.glob("*.*"))
    return digest_files(sources, trainer.phase, trainer.seed, device.NAME, data_hash.hexdigest())
