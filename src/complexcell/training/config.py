"""The tuned values of the auto recipe. All were chosen on validation rows."""

from dataclasses import dataclass


@dataclass(frozen=True)
class AutoConfig:
    # Size and length
    rows_per_hidden_unit: float = 8  # for the CCM. The SCM gets twice as many units
    hidden_units_per_visible: float = 4
    max_filter_weights: int = 160_000
    epoch_count: int = 150
    update_limits: tuple[int, int] = 2_000, 40_000
    flop_budget: float = 1e9  # updates times weights, but
    min_large_updates: int = 7_000  # a model that exceeds it still gets these

    # Rates and weight decay, which hold at the references and are scaled from there
    learning_rate: float = 0.01
    pooling_rate: float = 0.001
    bias_rate: float = 0.004
    gibbs_steps: int = 4
    reference_variance: float = 20  # summed over the visible units
    reference_hidden: int = 49
    width_rate_exponent: float = 0.5
    variance_decay_exponent: float = 0.75
    width_decay_exponent: float = 0.5
    max_decay_rows: int = 20_000  # less decay than theirs leaves chains that no longer mix
    damped_directions: int = 8

    # Phases
    undecayed_updates: int = 200  # at the start of a run that is repeated after a collapse
    warm_up_fraction: float = 0.45
    persistent_rate_factor: float = 0.15  # at which persistent chains keep up with the model
    restart_fraction: float = 0.3  # of the chains, at each restart
    search_chains: int = 128  # for spurious modes, or one for each filter. 0 makes no search
    averaged_fraction: float = 0.6  # of the persistent phase
    max_averaged_updates: int = 10_000  # over more, the filters would drift
    retry_count: int = 3
    retry_rate_factor: float = 0.3

    # The hyperparameter search
    validation_fraction: float = 0.15
    max_validation_rows: int = 1_000
    trial_fraction: float = 1 / 12  # of the updates
    min_trial_updates: int = 1_000
    relative_tolerance: float = 0.002  # closer scores tie, and the simpler model wins
    negative_pooling: float = 0.3
    slow_rate_factor: float = 0.3  # tried at more than twice the reference variance
    size_step: int = 4
    max_decay_doublings: int = 7
    ample_rows_per_weight: float = 4  # with more, weight decays differ only by chance
    scarce_rows_per_weight: float = 1 / 16  # with fewer, a run overfits more than its trial shows
    long_run_updates: int = 3_000  # above which a run can overfit after its trial has ended
    scoring_flop_count: float = 1e10  # for a trial's validation rows

    # Stratification and the final check
    min_retention: float = 0.5  # of a stratum's chains, which must still be in it after a few steps
    newton_rate: float = 0.1
    newton_ridge: float = 0.1
    newton_rank: int = 64
    chain_factor: float = 12  # times the square root of the number of updates
    max_chains: int = 2048

    # partial_fit, which cannot know the number of rows
    stream_rows: int = 4_000
    stream_batch_size: int = 32
