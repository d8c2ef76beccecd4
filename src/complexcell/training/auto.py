"""The recipe that suits itself to the data.

`defaults` and `search` choose the settings. The run warms up by contrastive divergence at high
rates, continues with persistent chains at rates that fall, and ends on the mean of its last models.
`finalization` then stratifies and checks that model.
"""

import logging
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import ClassVar

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from complexcell.backends.sizing import auto_batch_size
from complexcell.errors import warn
from complexcell.files import digest_files
from complexcell.models.mixture import Mixture
from complexcell.models.rows import Rows
from complexcell.seeding import Purpose
from complexcell.settings import ResolvedSettings, UserSettings
from complexcell.training import damping, phases
from complexcell.training.config import AutoConfig
from complexcell.training.defaults import resolve_settings
from complexcell.training.diagnostics import Diagnostics
from complexcell.training.divergence import Diverged
from complexcell.training.finalization import Finalizer
from complexcell.training.recipe import Recipe
from complexcell.training.search import HyperparameterSearch
from complexcell.training.state import TrainingState
from complexcell.training.trainer import Phase

Resolve = Callable[[UserSettings], ResolvedSettings]
CheckedState = tuple[TrainingState, Diagnostics | None]

_logger = logging.getLogger("complexcell")


class AutoRecipe(Recipe):
    config: ClassVar = AutoConfig()

    def train(self, rows: Rows, held_out: Rows | None) -> TrainingState:
        recipe, rate_factor, rows = self, 1.0, sort_by_cluster(rows.sort())
        free_rates = self.user_settings.free_rates
        for retry in range(self.config.retry_count if free_rates else 0):
            with suppress(Diverged):
                state, diagnostics = recipe._attempt_training(rate_factor, rows, held_out)
                has_failed = diagnostics and diagnostics.is_worse_than_baseline
                if not (has_failed and "learning_rate" in free_rates):
                    return self._report(state, diagnostics)
            _logger.info("Training diverged. Starting again, at lower rates.")
            recipe = replace(self, loop=self.loop.with_subdirectory(f"retry {retry + 1}"))
            rate_factor *= self.config.retry_rate_factor
        with self.translate_divergence(self._resolve(self.user_settings, rows, rate_factor)):
            return self._report(*recipe._attempt_training(rate_factor, rows, held_out))

    def finetune(self, state: TrainingState, rows: Rows, held_out: Rows | None) -> TrainingState:
        tuned = super().finetune(state, rows, held_out)
        if tuned.n_updates == state.n_updates:
            return tuned
        settings = self.resolve_finetuning(state, rows)
        return self._report(*self._finalize(tuned, settings, rows, held_out))

    def partial_fit(self, state: TrainingState | None, rows: Rows) -> TrainingState:
        config, previous = self.config, state.marginals if state else None
        marginals = previous + rows.marginals if previous else rows.marginals
        user_settings = self._inherit(state).fill_defaults({"batch_size": config.stream_batch_size})
        batch_size = user_settings.count_batch_rows(len(rows), on_gpu=False)
        user_settings = replace(user_settings, batch_size=batch_size)
        settings = resolve_settings(user_settings, marginals, config)
        state = state or self.create_state(settings, rows)
        shifts_alpha = state.settings and not state.history and settings.bias_rate
        if shifts_alpha and previous and previous.n_rows < config.stream_rows / 4:
            # alpha began from the first rows, which gave only a rough estimate of each mean.
            shifted = self.loop.bind_model(state).shift_alpha(marginals.logits - previous.logits)
            state = replace(state, arrays=shifted.arrays)
        seen_count = state.n_updates * batch_size if state.settings else np.inf
        phase = phases.create_phase(settings, config, damping.find_mean_direction(marginals))
        phase = phases.adapt_to_stream(phase, self.user_settings, seen_count, len(rows), config)
        with self.translate_divergence(settings):
            return replace(self.loop.run_stream(state, phase, rows), marginals=marginals)

    def resolve_finetuning(self, state: TrainingState, rows: Rows) -> ResolvedSettings:
        user_settings = self._inherit(state)
        if state.history and (used := state.settings) and used.recipe == "auto":
            rates = {name: getattr(used, name) for name in user_settings.free_rates}
            user_settings = user_settings.fill_defaults(rates)
        return self._resolve(user_settings, rows)

    def create_phase(self, settings: ResolvedSettings, rows: Rows) -> Phase:
        directions = damping.find_principal_directions(rows, self.config.damped_directions)
        return phases.create_phase(settings, self.config, directions)

    def _resolve(
        self, candidate: UserSettings, rows: Rows, rate_factor: float = 1
    ) -> ResolvedSettings:
        batch_size = auto_batch_size(rows.marginals.n_rows, self.loop.device.NAME == "cupy")
        candidate = candidate.fill_defaults({"batch_size": batch_size})
        settings = resolve_settings(candidate, rows.marginals, self.config)
        return settings.scale(dict.fromkeys(candidate.free_rates, rate_factor))

    def _inherit(self, state: TrainingState | None) -> UserSettings:
        """More training keeps the model's size, and the weight decay that the search chose."""
        decay = self.user_settings.AUTO_PRIOR_STRENGTH / self.config.stream_rows
        if state and state.settings and state.settings.recipe == "auto":
            decay = state.settings.weight_decay
        n_hidden = self.loop.bind_model(state).n_hidden if state else self.config.reference_hidden
        return self.user_settings.fill_defaults({"weight_decay": decay, "n_hidden": n_hidden})

    def _attempt_training(
        self, rate_factor: float, rows: Rows, user_rows: Rows | None
    ) -> CheckedState:
        config, resolve = self.config, partial(self._resolve, rows=rows, rate_factor=rate_factor)
        count = min(int(config.validation_fraction * len(rows)), config.max_validation_rows)
        settings = resolve(self._search(resolve, *self._split(rows, user_rows, count)))
        # The final check needs only a few of those rows, and training gets the others back.
        train, held_out = self._split(rows, user_rows, min(max(len(rows) // 100, 6), 200, count))
        state, main = self.create_state(settings, rows), self.create_phase(settings, rows)
        run = phases.split_run(main, settings, self.user_settings, config)
        state = phases.run_phases(self.loop, state, run, train, held_out, config)
        return self._finalize(state, settings, train, held_out)

    def _search(self, resolve: Resolve, rows: Rows, validation: Rows | None) -> UserSettings:
        if validation is None:
            return self.user_settings
        config = replace(self.config, search_chains=0, averaged_fraction=0)
        half_device, n_hidden = self.loop.device.halved(), resolve(self.user_settings).n_hidden
        loop = replace(self.loop, label=None, device=half_device or self.loop.device)
        directions = damping.find_principal_directions(rows, config.damped_directions)
        # A row's pseudo-likelihood costs an evaluation of the hidden units for each visible one.
        flop_count = replace(self.user_settings, n_hidden=n_hidden).count_weights(1) + 16 * n_hidden
        row_count = max(int(config.scoring_flop_count / (rows.n_units * flop_count)), 100)
        scored = validation.subsample(min(row_count, config.max_validation_rows))

        def run_trial(settings: ResolvedSettings) -> float:
            main = phases.create_phase(settings, config, directions)
            trial_loop = loop.with_subdirectory(f"trial {digest_files([], settings)}")
            run = phases.split_run(main, settings, self.user_settings, config)
            state = self.create_state(settings, rows)
            state = phases.run_phases(trial_loop, state, run, rows, None, config)
            return loop.score(loop.bind_model(state), scored, rows.marginals)

        search = HyperparameterSearch(config, rows, resolve, run_trial, bool(half_device))
        return search.run(self.user_settings)

    def _finalize(
        self, state: TrainingState, settings: ResolvedSettings, rows: Rows, held_out: Rows | None
    ) -> CheckedState:
        state = replace(state, mixture=(mixture := Mixture.fit(rows)))
        if not state.n_updates:
            return state, None
        rng = self.loop.create_rng(Purpose.STRATIFYING)
        finalizer = Finalizer(self.config, mixture, state.n_updates, settings.bias_rate > 0, rng)
        model, diagnostics = finalizer.run(self.loop.bind_model(state), rows, held_out)
        _logger.debug("%d strata. %s", len(model.strata or [0]), diagnostics)
        return replace(state, arrays=model.arrays, strata=model.strata), diagnostics

    def _split(self, rows: Rows, user_rows: Rows | None, count: int) -> tuple[Rows, Rows | None]:
        """Training and held-out rows. The latter are the user's, or else `count` of `rows`."""
        if user_rows is not None or count < 3:
            return rows, user_rows
        order = self.loop.create_rng(Purpose.HOLDING_OUT).permutation(len(rows))
        return rows[np.sort(order[count:])], rows[order[:count]]

    def _report(self, state: TrainingState, diagnostics: Diagnostics | None) -> TrainingState:
        for message in diagnostics.list_warnings() if diagnostics else ():
            warn(message, ConvergenceWarning)
        return state


def sort_by_cluster(rows: Rows) -> Rows:
    """Each chain restarts from its own range of the rows, so clusters keep their frequencies."""
    return rows[np.argsort(Mixture.fit(rows).classify(rows), kind="stable")]
