"""One phase of training: its state on a device, and the program of an update."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol

import numpy as np

from complexcell.backends.matrices import Bits, Reals
from complexcell.backends.program import Program, Schedule
from complexcell.models.base import Arrays
from complexcell.models.bound import BoundModel
from complexcell.models.rows import Rows, resample
from complexcell.settings import Role
from complexcell.training.damping import take_damped_step
from complexcell.training.optimizers import Optimizer, Variable

MIN_BATCHES = 256  # shuffled at a time, so that a small data set does not stall the device


class Callback(Protocol):
    """Work on the host after every `interval` updates. The trainer holds all its state."""

    @property
    def interval(self) -> int: ...

    def __call__(self, trainer: Trainer, rng: np.random.Generator) -> None: ...


@dataclass(frozen=True)
class Phase:
    name: str
    n_updates: int
    batch_size: int
    n_chains: int | None  # that persist. With None, chains start from each batch
    gibbs_steps: int
    optimizer: Optimizer
    rates: Mapping[Role, float]
    weight_decay: float = 0
    rate_factors: tuple[float, float] = 1, 1  # the rates move linearly from one multiple to another
    damped_directions: np.ndarray | None = None
    callbacks: tuple[Callback, ...] = ()

    def get_schedule(self, role: Role) -> Schedule:
        first, last = (factor * self.rates[role] for factor in self.rate_factors)
        return Schedule(first, (last - first) / self.n_updates)


class OptimizerState(NamedTuple):
    """What carries over from one phase to the next, besides the parameters."""

    step_count: int
    slots: Arrays  # by the name of their matrix
    chains: np.ndarray | None


def shuffle_batches(rows: Rows, size: int, count: int, rng: np.random.Generator) -> np.ndarray:
    """The row indices of a few epochs' batches. Rows that fill no batch are skipped in an epoch."""
    per_epoch = len(rows) // size
    epochs = np.tile(np.arange(len(rows)), (-(-min(count, MIN_BATCHES) // per_epoch), 1))
    if rows.weights is not None:
        epochs = np.array([resample(rows.weights, len(rows), rng) for _ in epochs])
    return rng.permuted(epochs, axis=1, out=epochs)[:, : per_epoch * size].reshape(-1, size)


class Trainer:
    """It trains a copy of `initial_model`."""

    def __init__(
        self,
        initial_model: BoundModel,
        rows: Rows,
        phase: Phase,
        seed: int,
        previous: OptimizerState | None = None,
    ) -> None:
        self.initial_model, self.rows, self.phase, self.seed = initial_model, rows, phase, seed
        self.batch_size, self.update_count = min(phase.batch_size, len(rows)), 0
        self.sums = {name: np.zeros(array.shape) for name, array in initial_model.arrays.items()}
        self.summed_count = 0  # of the models in `sums`
        state, self._model = self.state, _ = initial_model.load()
        shape, rng = (len(rows), rows.n_units), np.random.default_rng(seed)
        self._data = (state.bits if rows.is_binary else state.reals)(
            "data", shape, rows.get_stored()
        )
        self._add_slots(previous)
        self._batches = state.indices("batches", self._shuffle(0))

        complete_rows, self._missing, self._chains = rows, None, None
        if rows.observed is not None:  # each row's missing cells have a persistent chain
            complete_rows = rows.complete_independently(rows.marginals.logits, rng)
            completions = state.bits("completions", shape, complete_rows.values)
            self._missing = state.bits("observed", shape, rows.observed), completions
        if phase.n_chains:
            if (chains := previous.chains if previous else None) is None:
                indices = rows.draw_spaced_indices(phase.n_chains, rng)
                chains = complete_rows[indices].binarize(rng).to_numpy()
            shape = phase.n_chains, rows.n_units
            self._chains = state.bits("chains", shape, np.resize(chains, shape))
        self._damping = None
        if (directions := phase.damped_directions) is not None:
            w = state.reals("damped directions", directions.shape, directions)
            self._damping = w, state.reals("step", self._model.filters.shape)
        self._run = state.compile(self._update, seed)

    @property
    def start_time(self) -> int:
        """The program's time at the first update."""
        return 0

    def advance(self, n_updates: int) -> None:
        stop, batch_count = self.update_count + n_updates, self._batches.shape[0]
        intervals = [batch_count, *(callback.interval for callback in self.phase.callbacks)]
        while (count := self.update_count) < stop:
            length = min(stop - count, *(interval - count % interval for interval in intervals))
            self._run(length, self.start_time + count)
            self.update_count = count = count + length
            if count % batch_count == 0 and count < self.phase.n_updates:
                self.state.write("batches", self._shuffle(count))
            for index, callback in enumerate(self.phase.callbacks, 1):
                if count % callback.interval == 0:
                    callback(
                        self, np.random.default_rng([self.seed, self.start_time + count, index])
                    )

    def get_model(self) -> BoundModel:
        """As it stands."""
        return replace(self.initial_model, arrays=self._model.download(self.state))

    def get_final_arrays(self) -> Arrays:
        """The mean of the models that were summed, or else the last."""
        arrays = self._model.download(self.state)
        if not self.summed_count:
            return arrays
        return {n: (self.sums[n] / self.summed_count).astype(a.dtype) for n, a in arrays.items()}

    def get_complete_rows(self) -> Rows:
        """The training rows, with the present states of their missing cells."""
        if not self._missing:
            return self.rows
        return Rows(self.state.read_words("completions"), self.rows.layer)

    def get_optimizer_state(self) -> OptimizerState:
        slots = {name: self.state.read(name) for name in self._slot_names}
        chains = self.state.read("chains") if self._chains else None
        return OptimizerState(self._initial_step_count + self.update_count, slots, chains)

    def save(self) -> Arrays:
        """All that changes within a phase."""
        saved = {name: self.state.read(name) for name in (*self.sums, *self._slot_names)}
        for name in self._bit_names:
            saved[name] = self.state.read_words(name)
        saved |= {f"sum {name}": array for name, array in self.sums.items()}
        return saved | {"counts": np.array([self.update_count, self.summed_count])}

    def restore(self, saved: Arrays) -> None:
        for name in (*self.sums, *self._slot_names, *self._bit_names):
            self.state.write(name, saved[name])
        self.sums = {name: saved[f"sum {name}"] for name in self.sums}
        self.update_count, self.summed_count = saved["counts"].tolist()
        first_update = self.update_count - self.update_count % self._batches.shape[0]
        self.state.write("batches", self._shuffle(first_update))

    @property
    def _bit_names(self) -> list[str]:
        return [name for name in ("chains", "completions") if name in self.state.matrices]

    def _add_slots(self, previous: OptimizerState | None) -> None:
        """They start at zero, unless `previous` is of the same optimizer."""
        self._slots, self._slot_names = dict[str, list[Reals]](), list[str]()
        for name in self.initial_model.arrays:
            names = [f"{slot} {name}" for slot in self.phase.optimizer.SLOT_NAMES]
            self._slots[name] = [
                self.state.reals(n, self.state.matrices[name].shape) for n in names
            ]
            self._slot_names += names
        self._initial_step_count = 0
        if previous and list(previous.slots) == self._slot_names:
            self._initial_step_count = previous.step_count
            for name, values in previous.slots.items():
                self.state.write(name, values)

    def _shuffle(self, first_update: int) -> np.ndarray:
        rng = np.random.default_rng([self.seed, self.start_time + first_update])
        return shuffle_batches(self.rows, self.batch_size, self.phase.n_updates, rng)

    def _update(self, p: Program) -> None:
        phase, step_count = self.phase, self._initial_step_count - self.start_time
        for name, gradient in self._compute_gradients(p).items():
            value, role = getattr(self._model, name), self._model.PARAMETERS[name].role
            decay = 0 if role == "bias" else phase.weight_decay
            variable = Variable(
                value, self._slots[name], phase.get_schedule(role), decay, step_count
            )
            if role == "filters" and self._damping:
                take_damped_step(p, phase.optimizer, variable, gradient, *self._damping)
            else:
                phase.optimizer.step(p, variable, gradient)

    def _compute_gradients(self, p: Program) -> dict[str, Reals]:
        """Of the batch's mean log-likelihood, with the chains standing for the model."""
        model = self._model
        if isinstance(self._data, Bits):
            x = p.take(self._data, self._batches)
        else:
            x = p.bernoulli(p.take(self._data, self._batches))
        if self._missing:
            observed, completions = (p.take(matrix, self._batches) for matrix in self._missing)
            x = model.with_bias(p.clamp(model.alpha, x, observed)).run_gibbs_step(p, completions)
            p.put(self._missing[1], self._batches, x)
        negative_x = self._chains or x
        for _ in range(self.phase.gibbs_steps):
            negative_x = model.run_gibbs_step(p, negative_x)
        positive, negative = model.statistics(p, x), model.statistics(p, negative_x)
        if self._chains:
            p.assign(self._chains, negative_x)
        return {name: p.contrast(positive[name], negative[name]) for name in positive}
