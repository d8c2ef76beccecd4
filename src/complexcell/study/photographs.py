"""Which model learns complex cells from photographs, and from what."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import norm

from complexcell.data.photographs import draw_clips
from complexcell.evaluation.probe import MIN_INVARIANCE, energy_test, probe, probe_model

N_HELD_OUT = 2000  # clips
# Spare components leave the pairs free to choose their directions, and more end in quadrature.
IDENTITIES = {"n_identities": 24, "n_attributes": 2, "n_whitened": 128, "tol": 1e-3}
BINARY = {"n_hidden": 49, "n_updates": 15_000, "weight_decay": 1e-3}

Pictures = Sequence[np.ndarray]


def learn_identities(
    Model: Any, pictures: Pictures, condition: str, seed: int
) -> tuple[Any, pd.DataFrame]:
    """A fitted model, and a row for each of its identities and attributes.

    "moving" learns from clips, and "still" from the same frames one by one. "random" is the start
    that both share.
    """
    clips = draw_clips(pictures, random_state=seed)
    held_out = draw_clips(pictures, N_HELD_OUT, held_out=True, random_state=seed)
    frames = np.concatenate(clips)
    if condition == "still":
        clips, held_out = frames[:, None], np.concatenate(held_out)[:, None]
    steps = {"max_iter": 0} if condition == "random" else {}
    model = Model(**IDENTITIES, **steps, random_state=seed).fit(clips)

    def attributes(images: np.ndarray) -> np.ndarray:
        return model.attribute_means(images).reshape(len(images), -1)

    # The probe shows one frame at a time. A clip's summed energy would hide any ripple.
    mean, deviation = model.mean_, frames.std(axis=0)
    identities = probe(model.hidden_log_odds, mean, deviation).assign(
        model="identities",
        energy_invariance=energy_test(model.filters_)["invariance"],
        gain=gain_over_gaussian(model, held_out),
    )
    parts = [identities]
    if condition == "moving":
        parts += [probe(attributes, mean, deviation).assign(model="attributes")]
    return model, pd.concat(parts).assign(background="mean image", condition=condition, seed=seed)


def learn_bits(Model: Any, pictures: Pictures, seed: int) -> tuple[Any, pd.DataFrame]:
    """The same frames, with a 1 where a pixel is above its frame's mean."""
    bits = np.concatenate(draw_clips(pictures, random_state=seed) > 0)
    model = Model(**BINARY, random_state=seed, backend="numpy", n_threads=1).fit(bits)
    return model, probe_model(model, bits).assign(condition="binarised", seed=seed)


def gain_over_gaussian(model: Any, clips: np.ndarray) -> float:
    """In nats a frame, over the Gaussian with the training frames' mean and full covariance."""
    kept = (np.concatenate(clips) - model.mean_) @ model.components_.T
    gaussian = norm.logpdf(kept, scale=model.scales_).sum(axis=1).mean()
    return float(model.score(clips) / clips.shape[1] - gaussian)


def summarise(units: pd.DataFrame) -> pd.DataFrame:
    """A row for each kind of unit, with means over the seeds."""
    keys, invariance = ["model", "condition", "background"], units["energy_invariance"]
    scores = units[[*keys, "seed", "gain", "selectivity"]].assign(
        complex_by_energy=(invariance >= MIN_INVARIANCE).astype(float).where(invariance.notna()),
        **{kind: units["kind"] == kind for kind in ("complex", "simple", "unresponsive")},
    )
    seeds = scores.groupby([*keys, "seed"], sort=False).mean().groupby(keys, sort=False)
    by_energy = seeds["complex_by_energy"]
    return seeds.mean().assign(worst_seed=by_energy.min(), best_seed=by_energy.max()).reset_index()
