"""The phases of the auto recipe."""

from dataclasses import replace

import numpy as np

from complexcell.models.rows import Rows
from complexcell.settings import ResolvedSettings, UserSettings
from complexcell.training.callbacks import AverageParameters, EnterSpuriousModes, RestartChains
from complexcell.training.config import AutoConfig
from complexcell.training.divergence import has_collapsed
from complexcell.training.loop import TrainingLoop
from complexcell.training.optimizers import Adam
from complexcell.training.state import TrainingState
from complexcell.training.trainer import Callback, Phase


def create_phase(settings: ResolvedSettings, config: AutoConfig, directions: np.ndarray) -> Phase:
    """All the updates as one phase, at constant rates."""
    # More steps of fewer chains mix better, for the same work.
    n_chains = None if settings.persistent is False else max(settings.batch_size // 2, 24)
    callbacks: list[Callback] = [RestartChains(config.restart_fraction)]
    if config.search_chains:
        callbacks.append(EnterSpuriousModes(config.search_chains))
    return Phase(
        name="training",
        n_updates=settings.n_updates,
        batch_size=settings.batch_size,
        n_chains=n_chains,
        gibbs_steps=settings.gibbs_steps,
        optimizer=Adam(settings.momentum),
        rates=settings.rates,
        weight_decay=settings.weight_decay,
        damped_directions=directions,
        callbacks=tuple(callbacks) if n_chains else (),
    )


def split_run(
    phase: Phase, settings: ResolvedSettings, user_settings: UserSettings, config: AutoConfig
) -> list[Phase]:
    last_factor = settings.final_rate_factor
    first_factor = max(config.persistent_rate_factor, last_factor)
    warm_up = replace(phase, name="warm-up", gibbs_steps=user_settings.gibbs_steps or 1)
    if settings.persistent is None:
        warm_up = replace(warm_up, n_chains=None, callbacks=())
    elif settings.persistent:
        initial_factor = max(3 * config.persistent_rate_factor, last_factor)
        warm_up = replace(warm_up, rate_factors=(initial_factor, first_factor))

    warm_up = replace(warm_up, n_updates=int(config.warm_up_fraction * phase.n_updates))
    main_count = phase.n_updates - warm_up.n_updates
    averaged_count = min(int(config.averaged_fraction * main_count), config.max_averaged_updates)
    callbacks = *phase.callbacks, AverageParameters(main_count - averaged_count)
    main = replace(phase, n_updates=main_count, rate_factors=(first_factor, last_factor))
    return [warm_up, replace(main, callbacks=callbacks)]


def run_phases(
    loop: TrainingLoop,
    initial: TrainingState,
    run: list[Phase],
    rows: Rows,
    held_out: Rows | None,
    config: AutoConfig,
) -> TrainingState:
    """If weight decay pulls all the filters to zero, it runs again and lets them grow first."""
    warm_up, main = run
    count, factors = min(config.undecayed_updates, warm_up.n_updates // 2), warm_up.rate_factors
    start = replace(warm_up, name="start", n_updates=count, rate_factors=(factors[0], factors[0]))
    delayed = [
        replace(start, weight_decay=0),
        replace(warm_up, n_updates=warm_up.n_updates - count),
    ]
    for sequence in (run, [*delayed, main]):
        state = initial
        for phase in sequence:
            state = loop.run(state, phase, rows, held_out, warm_up.n_updates + main.n_updates)
        if not has_collapsed(loop.bind_model(initial), loop.bind_model(state)):
            break
        loop = loop.with_subdirectory("after collapse")
    return state


def adapt_to_stream(
    phase: Phase, user_settings: UserSettings, seen_count: float, row_count: int, config: AutoConfig
) -> Phase:
    """One pass over `row_count` rows. The rates fall with the rows seen, as no call is the last."""
    factor = (0.6 if phase.n_chains else 1) / (1 + seen_count / (5 * config.stream_rows)) ** 0.5
    # Rounded rates seldom change, and so one program serves many calls.
    factor = float(f"{max(factor, config.persistent_rate_factor / 3):.2g}")
    rates = dict(phase.rates)
    for role, name in user_settings.RESOLVED_CLASS.RATE_NAMES.items():
        if name in user_settings.free_rates:
            rates[role] = float(f"{rates[role]:.2g}")
    n_updates = -(-row_count // phase.batch_size)
    return replace(phase, n_updates=n_updates, rates=rates, rate_factors=(factor, factor))
