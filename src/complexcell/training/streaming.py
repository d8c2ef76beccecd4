"""`partial_fit` on few rows would spend most of its time on building the program of an update."""

from dataclasses import replace

from complexcell.models.bound import BoundModel
from complexcell.models.rows import Rows
from complexcell.training.trainer import OptimizerState, Phase, Trainer


class StreamTrainer(Trainer):
    """Its time continues from call to call, so one program serves them all.

    It is only a cache: a new one with the same seed makes the same updates.
    """

    @property
    def start_time(self) -> int:
        return self._initial_step_count

    def is_compatible(self, model: BoundModel, rows: Rows, phase: Phase) -> bool:
        current = _get_signature(self.initial_model, self.rows, self.phase)
        return rows.observed is None and _get_signature(model, rows, phase) == current

    def reset(self, model: BoundModel, rows: Rows, phase: Phase, previous: OptimizerState) -> None:
        self.initial_model, self.rows, self.phase = model, rows, phase
        self.update_count, self._initial_step_count = 0, previous.step_count
        parameters = model.model_class.PARAMETERS
        values: dict = {n: parameters[n].transpose_filters(a) for n, a in model.arrays.items()}
        values |= previous.slots | {"data": rows.get_stored(), "batches": self._shuffle(0)}
        values |= {"chains": previous.chains, "damped directions": phase.damped_directions}
        for name, array in values.items():
            if array is not None:
                self.state.write(name, array)

    def __reduce__(self) -> tuple[type[None], tuple[()]]:
        """A program holds addresses, so a pickle or a deep copy omits it."""
        return type(None), ()


def _get_signature(model: BoundModel, rows: Rows, phase: Phase) -> tuple[object, ...]:
    shapes = [array.shape for array in model.arrays.values()]
    data = len(rows), rows.is_binary, rows.observed is None
    return shapes, data, model.device, replace(phase, damped_directions=None)
