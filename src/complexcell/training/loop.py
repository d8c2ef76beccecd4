"""The training loop: it runs a recipe's phases, and checks, scores and saves each on the way."""

import time
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from complexcell.backends.device import Device
from complexcell.inference.posterior import Posterior
from complexcell.models.base import Harmonium
from complexcell.models.bound import BoundModel
from complexcell.models.mixture import Mixture
from complexcell.models.rows import Marginals, Rows
from complexcell.seeding import Purpose, seed_for
from complexcell.training import divergence
from complexcell.training.checkpoint import Checkpoint
from complexcell.training.progress import create_progress_bar
from complexcell.training.state import Record, TrainingState
from complexcell.training.streaming import StreamTrainer
from complexcell.training.trainer import Phase, Trainer

CHECK_UPDATES, CHECK_SECONDS = 1024, 1.0  # between checks for divergence, whichever is shorter
RECORD_COUNT, MIN_RECORD_INTERVAL = 30, 1_000  # of the pseudo-likelihood in a run
MAX_SCORED_ROWS = 500


@dataclass(frozen=True)
class TrainingLoop:
    """What the phases of one call share."""

    model_class: type[Harmonium]
    device: Device
    seed: int
    label: str | None = None  # under which progress is shown
    checkpoint_dir: Path | None = None
    checkpoint_seconds: float = 0

    def with_subdirectory(self, name: str) -> TrainingLoop:
        """With checkpoints of its own."""
        return replace(self, checkpoint_dir=self.checkpoint_dir and self.checkpoint_dir / name)

    def create_rng(self, purpose: Purpose) -> np.random.Generator:
        return np.random.default_rng(seed_for(self.seed, purpose))

    def bind_model(self, state: TrainingState) -> BoundModel:
        """Without any strata, since updates follow the paper's energy."""
        return BoundModel(
            self.model_class, state.arrays, self.device, state.layer, None, np.float32
        )

    def score(self, model: BoundModel, rows: Rows, marginals: Marginals) -> float:
        """The mean pseudo-log-likelihood. Every model's missing cells get the same noise."""
        base = Mixture.from_logits(model.layer, marginals.logits[None])
        posterior = Posterior(model, lambda: base, self.create_rng(Purpose.SAMPLING), n_steps=9)
        return float(posterior.pseudo_log_likelihood(rows).mean())

    def run(
        self,
        state: TrainingState,
        phase: Phase,
        rows: Rows,
        held_out: Rows | None,
        total_updates: int = 0,
    ) -> TrainingState:
        """Phases with the same `total_updates` are scored alike, so that they make one curve."""
        if not phase.n_updates:
            return state
        model, seed = self.bind_model(state), self._get_phase_seed(state)
        trainer = Trainer(model, rows, phase, seed, state.optimizer_state)
        total_updates = max(total_updates, phase.n_updates)
        interval = min(total_updates, max(MIN_RECORD_INTERVAL, total_updates // RECORD_COUNT))
        # One row scored for 2,000 trained keeps the records to a few percent of the cost.
        row_count = min(max(interval * trainer.batch_size // 2_000, 10), MAX_SCORED_ROWS)
        scored = [split.subsample(row_count) for split in (rows, held_out) if split is not None]
        records = self._run_phase(trainer, scored, interval, state.n_updates)
        divergence.check_hidden_units(trainer, rows.subsample(MAX_SCORED_ROWS))
        return replace(self._collect_state(state, trainer), history=state.history + records)

    def run_stream(self, state: TrainingState, phase: Phase, rows: Rows) -> TrainingState:
        """With no records and no checkpoint."""
        model = self.bind_model(state)
        trainer = state.stream_trainer
        previous = state.optimizer_state
        if trainer and previous and trainer.is_compatible(model, rows, phase):
            trainer.reset(model, rows, phase, previous)
        else:
            seed = state.stream_seed or self._get_phase_seed(state)
            trainer = StreamTrainer(model, rows, phase, seed, previous)
        trainer.advance(phase.n_updates)
        divergence.check_parameters(trainer)
        state = self._collect_state(state, trainer).add_recent_rows(rows)
        return replace(state, stream_seed=trainer.seed, stream_trainer=trainer)

    def _get_phase_seed(self, state: TrainingState) -> int:
        """By its position in the run, so a phase is the same after saving and loading."""
        return seed_for(self.seed, Purpose.TRAINING, state.n_updates)

    def _collect_state(self, state: TrainingState, trainer: Trainer) -> TrainingState:
        return replace(
            state,
            arrays=trainer.get_final_arrays(),
            backend=self.device.NAME,
            n_updates=state.n_updates + trainer.update_count,
            optimizer_state=trainer.get_optimizer_state(),
        )

    def _run_phase(
        self, trainer: Trainer, scored: list[Rows], interval: int, earlier_updates: int
    ) -> list[Record]:
        phase, checkpoint, stride = trainer.phase, None, 1
        if self.checkpoint_dir:
            checkpoint = Checkpoint(self.checkpoint_dir, self.checkpoint_seconds, trainer, scored)
        records = checkpoint.resume() if checkpoint else []
        title = self.label and f"{self.label} {phase.name}"
        with create_progress_bar(title, trainer.update_count, phase.n_updates) as bar:
            while (count := trainer.update_count) < phase.n_updates:
                next_record = min((count // interval + 1) * interval, phase.n_updates)
                length, start_time = min(stride, next_record - count), time.monotonic()
                trainer.advance(length)
                divergence.check_parameters(trainer)
                if time.monotonic() - start_time < CHECK_SECONDS / 4 and length == stride:
                    stride = min(4 * stride, CHECK_UPDATES)
                if trainer.update_count == next_record:
                    records.append(record := self._create_record(trainer, scored, earlier_updates))
                    summary = ", ".join(f"{k} {v:.2f}" for k, v in list(record.items())[2:])
                    bar.set_postfix_str(f"pseudo-log-likelihood: {summary}", refresh=False)
                if checkpoint:
                    checkpoint.save_if_due(records)
                bar.update(length)
        return records

    def _create_record(self, trainer: Trainer, scored: list[Rows], earlier_updates: int) -> Record:
        model, update = trainer.get_model(), earlier_updates + trainer.update_count
        train, *held_out = (self.score(model, rows, trainer.rows.marginals) for rows in scored)
        divergence.check_score(trainer, train)
        record = Record(update=update, phase=trainer.phase.name, train=train)
        if held_out:
            record["held_out"] = held_out[0]
        return record
