"""The auto recipe's settings, as functions of the data's size and variance."""

from complexcell.backends.sizing import BATCH_SIZE
from complexcell.models.rows import Marginals
from complexcell.settings import (
    ComplexCellSettings,
    ResolvedSettings,
    UserSettings,
)
from complexcell.training.config import AutoConfig

HIDDEN_MULTIPLE = 16  # rows are padded to it, so any other number costs as much as the next


def resolve_settings(
    user_settings: UserSettings, marginals: Marginals, config: AutoConfig
) -> ResolvedSettings:
    row_count, variance = marginals.n_rows, marginals.variance
    defaults = {"n_hidden": choose_hidden_count(user_settings, marginals, config)}
    settings = user_settings.fill_defaults(defaults | {"batch_size": BATCH_SIZE})
    batch_size = settings.count_batch_rows(row_count, on_gpu=False)

    # Adam's steps are as long for a noisy gradient as for a clean one.
    batch_scale = min((batch_size / BATCH_SIZE) ** (1 / 3), 1.5)
    variance_scale = min(config.reference_variance / variance, 2) ** 0.5
    width_scale = 1.0
    if isinstance(settings, ComplexCellSettings):  # each filter feeds every unit, so steps add up
        width = max(settings.max_filters, settings.max_hidden)
        width_scale = min(config.reference_hidden / width, 1) ** config.width_rate_exponent

    weight_count = settings.count_weights(marginals.layer.n_units)
    affordable_updates = max(config.flop_budget / weight_count, config.min_large_updates)
    min_updates, max_updates = config.update_limits
    update_count = max(config.epoch_count * row_count / batch_size, min_updates)
    return settings.resolve(
        {
            "n_updates": int(min(update_count, affordable_updates, max_updates)),
            "gibbs_steps": max(round(config.gibbs_steps * min(batch_scale, 1)), 1),
            "persistent": None,
            "learning_rate": batch_scale * width_scale**1.6 * variance_scale * config.learning_rate,
            "pooling_rate": batch_scale * width_scale * config.pooling_rate,
            "bias_rate": batch_scale * config.bias_rate,
            "final_rate_factor": 0.0,
            "weight_decay": choose_weight_decay(settings, marginals, config),
            "initial_scale": 0.5 / max(variance, config.reference_variance) ** 0.5,
            "finetune_rate_factor": config.persistent_rate_factor / 3,
        }
    )


def choose_hidden_count(settings: UserSettings, marginals: Marginals, config: AutoConfig) -> int:
    """As many as the rows support. The weight decay then keeps them from overfitting."""
    row_count, unit_count = marginals.n_rows, marginals.layer.n_units
    by_units = config.hidden_units_per_visible * unit_count
    count = min(
        row_count / config.rows_per_hidden_unit, by_units, config.max_filter_weights / unit_count
    )
    count *= settings.MAX_AUTO_HIDDEN / ComplexCellSettings.MAX_AUTO_HIDDEN
    min_count = min(row_count, config.reference_hidden, by_units)
    return min(round_hidden_count(max(count, min_count)), settings.MAX_AUTO_HIDDEN)


def round_hidden_count(count: float) -> int:
    return HIDDEN_MULTIPLE * max(round(count / HIDDEN_MULTIPLE), 1)


def choose_weight_decay(settings: UserSettings, marginals: Marginals, config: AutoConfig) -> float:
    """The first that the search tries.

    Few units leave little to overfit. Rows of much variance make deep modes, which trap chains,
    and the more so with many hidden units.
    """
    variance_ratio = max(marginals.variance / config.reference_variance, 1)
    width_ratio = max(settings.max_hidden / config.reference_hidden, 1)
    scale = min(marginals.layer.n_units / 100, 1) * variance_ratio**config.variance_decay_exponent
    scale *= min(width_ratio**config.width_decay_exponent, variance_ratio)
    return settings.AUTO_PRIOR_STRENGTH * scale / min(marginals.n_rows, config.max_decay_rows)
