"""What the recipes share: the initial state, fine-tuning, and the report of a divergence."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from complexcell.errors import DivergenceError
from complexcell.models.rows import Rows
from complexcell.seeding import Purpose
from complexcell.settings import FINETUNING_KEYS, ResolvedSettings, UserSettings
from complexcell.training.divergence import Diverged
from complexcell.training.loop import TrainingLoop
from complexcell.training.state import TrainingState
from complexcell.training.trainer import Phase


@dataclass(frozen=True)
class Recipe(ABC):
    user_settings: UserSettings
    loop: TrainingLoop

    def fit(self, rows: Rows, held_out: Rows | None) -> TrainingState:
        return self.finetune(self.train(rows, held_out), rows, held_out)

    @abstractmethod
    def train(self, rows: Rows, held_out: Rows | None) -> TrainingState: ...

    @abstractmethod
    def partial_fit(self, state: TrainingState | None, rows: Rows) -> TrainingState: ...

    @abstractmethod
    def resolve_finetuning(self, state: TrainingState, rows: Rows) -> ResolvedSettings: ...

    @abstractmethod
    def create_phase(self, settings: ResolvedSettings, rows: Rows) -> Phase:
        """The main phase, as these settings state it."""

    def finetune(self, state: TrainingState, rows: Rows, held_out: Rows | None) -> TrainingState:
        settings = self.resolve_finetuning(state, rows)
        if state.settings:
            used = {key: getattr(settings, key) for key in FINETUNING_KEYS}
            state = replace(state, settings=replace(state.settings, **used))
        # Momentum and chains start anew, as they would after saving and loading.
        state = replace(state, optimizer_state=None, stream_seed=None, stream_trainer=None)
        if not settings.n_finetune_updates:
            return state
        chain_settings = replace(
            settings,
            gibbs_steps=settings.finetune_gibbs_steps,
            persistent=settings.finetune_persistent,
        )
        # Persistent chains push the model from mode to mode. Rates that fall to zero let it settle.
        phase = replace(
            self.create_phase(chain_settings, rows),
            name="fine-tuning",
            n_updates=settings.n_finetune_updates,
            rate_factors=(settings.finetune_rate_factor, 0),
        )
        with self.translate_divergence(settings, "finetune_rate_factor"):
            state = self.loop.run(state, phase, rows, held_out, settings.n_updates)
        return replace(state, strata=None, optimizer_state=None)

    def create_state(self, settings: ResolvedSettings, rows: Rows) -> TrainingState:
        rng, marginals = self.loop.create_rng(Purpose.INITIALIZING), rows.marginals
        arrays = self.loop.model_class.initialize_arrays(settings, marginals.logits, rng)
        backend = self.loop.device.NAME
        return TrainingState(arrays, rows.layer, marginals, settings=settings, backend=backend)

    @contextmanager
    def translate_divergence(self, settings: ResolvedSettings, *other_names: str) -> Iterator[None]:
        """One diverging parameter drags the others along, so name the most unusual rate."""
        try:
            yield
        except Diverged as divergence:
            user_values = vars(self.user_settings)
            references = self.user_settings.get_paper_values()
            names = *other_names, *settings.RATE_NAMES.values()
            values = {name: user_values[name] or getattr(settings, name) for name in names}
            name = max(names, key=lambda n: (bool(user_values[n]), values[n] / references[n]))
            raise DivergenceError(f"{divergence} Lower {name}, now {values[name]:g}.") from None
