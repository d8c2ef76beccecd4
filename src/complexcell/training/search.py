"""Choosing by short trials what no rule can know: pooling, size, rates, decay and length."""

import logging
import math
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field, replace

from complexcell.models.rows import Rows
from complexcell.settings import ComplexCellSettings, ResolvedSettings, UserSettings
from complexcell.training.config import AutoConfig
from complexcell.training.defaults import HIDDEN_MULTIPLE, round_hidden_count

_logger = logging.getLogger("complexcell")


@dataclass
class HyperparameterSearch:
    """A candidate is the user's settings, with some of those that were left open filled in."""

    config: AutoConfig
    rows: Rows
    resolve: Callable[[UserSettings], ResolvedSettings]
    run_trial: Callable[[ResolvedSettings], float]  # gives the validation pseudo-log-likelihood
    is_parallel: bool = False
    scores: dict[ResolvedSettings, float] = field(default_factory=dict)
    _prefetched: dict[ResolvedSettings, Future[float]] = field(default_factory=dict)

    def run(self, best: UserSettings) -> UserSettings:
        config, initial = self.config, self.resolve(best)
        if initial.n_updates < 1.5 * config.min_trial_updates:
            return best
        if isinstance(best, ComplexCellSettings) and best.has_free_pooling:
            best = self._select(best, replace(best, negative_pooling=config.negative_pooling))
        smaller_count = initial.n_hidden / config.size_step
        if best.n_hidden is None and smaller_count >= HIDDEN_MULTIPLE:
            smaller = replace(best, n_hidden=round_hidden_count(smaller_count))
            best = self._select(smaller, best, 3 if self._is_scarce(best) else 1)
        # Far clusters can make a CCM oscillate between them, which lower rates prevent.
        is_wide = self.rows.marginals.variance > 2 * config.reference_variance
        if is_wide and "pooling_rate" in best.free_rates:
            values = vars(self.resolve(best))
            rates = {name: config.slow_rate_factor * values[name] for name in best.free_rates}
            best = self._select(best, best.fill_defaults(rates))
        if self._count_rows_per_weight(best) < config.ample_rows_per_weight:
            best = self._choose_length(self._raise_decay(best))
        for settings, score in self.scores.items():
            _logger.debug("The trial of %s scored %.3f.", settings, score)
        if self.scores:
            chosen = self.resolve(best)
            message = "%d trials chose %d hidden units, and a weight_decay of %.2g."
            _logger.info(message, len(self.scores), chosen.n_hidden, chosen.weight_decay)
        return best

    def score(
        self, settings: ResolvedSettings, likely_next: ResolvedSettings | None = None
    ) -> float:
        """A spare core runs the trial of `likely_next`, which changes no choice."""
        if settings in self._prefetched:
            self.scores[settings] = self._prefetched[settings].result()
        elif settings not in self.scores:
            with ThreadPoolExecutor(1) as executor:
                is_new = likely_next not in {settings, *self.scores, *self._prefetched}
                if self.is_parallel and likely_next and is_new:
                    self._prefetched[likely_next] = executor.submit(self.run_trial, likely_next)
                self.scores[settings] = self.run_trial(settings)
        return self.scores[settings]

    def _select(
        self, simpler: UserSettings, other: UserSettings, tolerance_factor: float = 1
    ) -> UserSettings:
        trials = self._shorten(simpler), self._shorten(other)
        return simpler if self._is_as_good(*trials, tolerance_factor) else other

    def _raise_decay(self, best: UserSettings) -> UserSettings:
        """It is never lowered, since a whole run overfits more than its trial shows."""
        is_long = self.resolve(best).n_updates > self.config.long_run_updates
        tolerance = self.config.relative_tolerance if is_long and self._is_scarce(best) else 0
        peak = -math.inf
        for _ in range(self.config.max_decay_doublings if best.weight_decay is None else 0):
            trial = self._shorten(best)
            doubled, quadrupled = (trial.scale({"weight_decay": factor}) for factor in (2, 4))
            peak = max(peak, self.score(trial, doubled))
            if self.score(doubled, quadrupled) <= (1 + tolerance) * peak:
                break
            best = replace(best, weight_decay=doubled.weight_decay)
        return best

    def _choose_length(self, best: UserSettings) -> UserSettings:
        """With missing cells, a long run can memorise its own completions."""
        trial, min_updates = self._shorten(best), self.config.update_limits[0]
        is_long = self.resolve(best).n_updates > self.config.long_run_updates
        if best.n_updates is not None or self.rows.observed is None or not is_long:
            return best
        is_flat = self._is_as_good(trial, trial.scale({"n_updates": 2}))
        return replace(best, n_updates=min_updates) if is_flat else best

    def _is_as_good(
        self, simpler: ResolvedSettings, other: ResolvedSettings, factor: float = 1
    ) -> bool:
        threshold = (1 + factor * self.config.relative_tolerance) * self.score(other, simpler)
        return self.score(simpler) >= threshold

    def _count_rows_per_weight(self, candidate: UserSettings) -> float:
        sized = replace(candidate, n_hidden=self.resolve(candidate).n_hidden)
        return len(self.rows) / sized.count_weights(self.rows.n_units)

    def _is_scarce(self, candidate: UserSettings) -> bool:
        return self._count_rows_per_weight(candidate) < self.config.scarce_rows_per_weight

    def _shorten(self, candidate: UserSettings) -> ResolvedSettings:
        settings = self.resolve(candidate)
        count = int(self.config.trial_fraction * settings.n_updates)
        return replace(settings, n_updates=max(count, self.config.min_trial_updates))
