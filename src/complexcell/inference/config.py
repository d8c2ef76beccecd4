"""The tuned values of inference."""

from dataclasses import dataclass


@dataclass(frozen=True)
class InferenceConfig:
    # Annealing
    path_exponent: float = 1.5
    probe_chains: int = 16  # from each component, which show its hidden units' means
    probe_steps: int = 3
    uniform_fraction: float = 0.2  # of the chains, which go to all components alike
    by_mass_fraction: float = 0.25  # of a population, which follows the clusters' masses
    resampling_count: int = 12
    min_chains_per_component: int = 8  # in a population of a stratified model

    # Samples and posteriors
    min_population: int = 256
    max_population: int = 2048
    decorrelation_fraction: float = 0.2  # of a sample's steps, which follow the last resampling
    burn_in_steps: int = 100  # from the mixture to states that stand for the training rows
    annealing_fraction: float = 0.4  # of a posterior mean's steps. The others are averaged

    # log Z
    forward_chains: int = 192
    reverse_rows: int = 64
    temperature_counts: tuple[int, ...] = 100, 350, 2_000, 8_000  # tried in turn
    cheap_flop_count: float = 5e10  # below which the first of those is skipped
    max_flop_count: float = 4e12  # of an attempt that the user has not asked for
    min_effective_samples: int = 20
    relative_tolerance: float = 0.005  # of the log-likelihood, between the two estimates
    tolerance_limits: tuple[float, float] = 0.05, 0.5  # nats

    # Strata
    mixing_steps: int = 10
    tail_fraction: float = 0.01  # of the rows. Outliers lie half as far again from the median

    # Spurious modes
    search_chains: int = 4096  # before an estimate of log Z
    search_steps: int = 25
    reference_rows: int = 400  # of data, with which a candidate is compared
    max_spurious_components: int = 8
    spurious_weight: float = 0.04  # of those components in the base distribution
    max_spurious_mass: float = 0.9


CONFIG = InferenceConfig()
