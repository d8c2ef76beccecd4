"""The paper's recipe: contrastive divergence by momentum SGD, exactly as set."""

from dataclasses import replace

from complexcell.models.mixture import Mixture
from complexcell.models.rows import Rows
from complexcell.settings import ResolvedComplexCellSettings, ResolvedSettings
from complexcell.training.optimizers import Momentum
from complexcell.training.recipe import Recipe
from complexcell.training.state import TrainingState
from complexcell.training.trainer import Phase

DAMPING_EXPONENTS = {"initial_scale": 0.5, "learning_rate": 1, "pooling_rate": 2}
MIN_RATE_SCALE = 1 / 4  # of the default rates, which are stable only on the paper's digits


class PaperRecipe(Recipe):
    def train(self, rows: Rows, held_out: Rows | None) -> TrainingState:
        settings = self.resolve_settings(rows)
        state, phase = self.create_state(settings, rows), self.create_phase(settings, rows)
        with self.translate_divergence(settings):
            return replace(self.loop.run(state, phase, rows, held_out), mixture=Mixture.fit(rows))

    def partial_fit(self, state: TrainingState | None, rows: Rows) -> TrainingState:
        settings = self.resolve_settings(rows)
        if state is None:
            state = self.create_state(settings, rows)
        else:
            marginals = state.marginals and state.marginals + rows.marginals
            state = replace(state, marginals=marginals, strata=None)
        n_updates = -(-len(rows) // settings.batch_size)
        phase = replace(self.create_phase(settings, rows), n_updates=n_updates, rate_factors=(1, 1))
        with self.translate_divergence(settings):
            return self.loop.run_stream(state, phase, rows)

    def resolve_finetuning(self, state: TrainingState, rows: Rows) -> ResolvedSettings:
        return self.resolve_settings(rows)

    def create_phase(self, settings: ResolvedSettings, rows: Rows) -> Phase:
        return Phase(
            name="training",
            n_updates=settings.n_updates,
            batch_size=settings.batch_size,
            n_chains=min(settings.batch_size, len(rows)) if settings.persistent else None,
            gibbs_steps=settings.gibbs_steps,
            optimizer=Momentum(settings.momentum),
            rates=settings.rates,
            weight_decay=settings.weight_decay,
            rate_factors=(1, settings.final_rate_factor),
        )

    def resolve_settings(self, rows: Rows) -> ResolvedSettings:
        settings = self.user_settings.resolve({})
        if not (isinstance(settings, ResolvedComplexCellSettings) and settings.damp_above):
            return settings
        # Squared outputs grow with the active units, and undamped steps then saturate h.
        damping = settings.damp_above / max(rows.marginals.mean_active_count, settings.damp_above)
        rate_scale = max(damping**2, MIN_RATE_SCALE)
        settings = settings.scale(dict.fromkeys(self.user_settings.free_rates, rate_scale))
        return settings.scale({name: damping**power for name, power in DAMPING_EXPONENTS.items()})
