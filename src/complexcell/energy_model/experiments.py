"""The note's statements as curves. Each row is a point (x, y) on a `series` in a `panel`."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from complexcell.energy_model import (
    attribute_posterior,
    identity_log_odds,
    joint_log_posterior,
    orthonormal_terms,
    sample,
)
from complexcell.gabor import grating, quadrature_pair

SIDE, FREQUENCY, WIDTH = 24, 0.2, 3.5
VARIANCES: dict[str, Any] = {"noise_var": 0.5, "attribute_var": 2.0}
PRIOR, CONTRAST = 0.1, 0.3
PAIR = quadrature_pair(SIDE, 0, FREQUENCY, WIDTH)
CROSSED = quadrature_pair(SIDE, np.pi / 2, FREQUENCY, WIDTH)
CROSSED = np.linalg.qr(np.c_[PAIR, CROSSED])[0][:, 2:]  # exactly outside the pair's span

Curves = Iterator[tuple[str, str, np.ndarray, Any]]  # panel, series, x, y


def curves_table() -> pd.DataFrame:
    experiments = (_tuning, _terms, _leaving_orthonormality, _explaining_away)
    return pd.concat(
        pd.DataFrame({"panel": panel, "series": series, "x": x, "y": y})
        for experiment in experiments
        for panel, series, x, y in experiment()
    )


def _probability(Y: np.ndarray, prior: float = PRIOR, W: np.ndarray = PAIR) -> np.ndarray:
    return expit(identity_log_odds(Y, W, prior=prior, **VARIANCES))


def _by_contrast() -> tuple[np.ndarray, np.ndarray]:
    contrasts = np.linspace(0, 2 * CONTRAST, 61)
    return contrasts, contrasts[:, None] * grating(SIDE, 0, FREQUENCY, 0)


def _tuning() -> Curves:
    phases, turns = np.linspace(0, 360, 73), np.linspace(-90, 90, 91)
    stimuli = {
        "phase": (phases, CONTRAST * grating(SIDE, 0, FREQUENCY, np.radians(phases)[:, None])),
        "orientation": (turns, CONTRAST * grating(SIDE, np.radians(turns)[:, None], FREQUENCY, 0)),
        "contrast": _by_contrast(),
    }
    for panel, (x, Y) in stimuli.items():
        attribute = attribute_posterior(Y, PAIR, **VARIANCES).mean[:, 0]
        energy = ((Y @ PAIR) ** 2).sum(axis=1)
        yield panel, "Identity, P(b = 1 | y)", x, _probability(Y)
        yield panel, "An attribute's mean, scaled", x, attribute / attribute.max()
        yield panel, "Classical energy, scaled", x, energy / energy.max()


def _terms() -> Curves:
    contrasts, Y = _by_contrast()
    terms = orthonormal_terms(Y, PAIR, prior=PRIOR, **VARIANCES)
    yield "terms", "Energy", contrasts, terms.energy
    yield "terms", "Normalisation", contrasts, terms.normalisation
    yield "terms", "Prior, with C", contrasts, terms.prior - terms.log_evidence[0]
    yield "terms", "−log P(y)", contrasts, terms.log_evidence[0] - terms.log_evidence
    for prior in (0.9, 0.5, 0.1, 0.01):
        yield "prior", f"P(b = 1) = {prior}", contrasts, _probability(Y, prior)

    strengths = np.linspace(0, 3, 61)
    masked = CONTRAST * grating(SIDE, 0, FREQUENCY, 0) + strengths[:, None] * CROSSED[:, 0]
    terms = orthonormal_terms(masked, PAIR, prior=PRIOR, **VARIANCES)
    log_joint = terms.energy + terms.normalisation + terms.prior
    yield "mask", "P(y) from the model", strengths, np.exp(log_joint - terms.log_evidence)
    yield "mask", "P(y) held fixed", strengths, np.exp(log_joint - terms.log_evidence[0])


def _leaving_orthonormality() -> Curves:
    even, odd = PAIR.T
    angles, lengths = np.linspace(0, 90, 31), np.geomspace(1 / 3, 3, 31)
    families = {
        "angle": (
            angles,
            [np.c_[even, np.cos(a) * even + np.sin(a) * odd] for a in np.radians(angles)],
        ),
        "length": (lengths, [length * PAIR for length in lengths]),
    }
    for panel, (x, weights) in families.items():
        errors = np.array([_errors_of_equation_13(W) for W in weights])
        yield panel, "Mean", x, errors.mean(axis=1)
        yield panel, "95th percentile", x, np.quantile(errors, 0.95, axis=1)


def _errors_of_equation_13(W: np.ndarray) -> np.ndarray:
    """On the model's own images. Only their part in the pair's span matters, so two pixels do."""
    W = PAIR.T @ W
    Y = sample(20_000, W, random_state=0, **VARIANCES).Y
    energy, normalisation, prior, log_evidence = orthonormal_terms(Y, W, **VARIANCES)
    return abs(np.exp(energy + normalisation + prior - log_evidence) - _probability(Y, 0.5, W))


def _explaining_away() -> Curves:
    angles, Y = np.linspace(0, 90, 46), 4 * PAIR.T[:1]
    rivals = [np.cos(angle) * PAIR + np.sin(angle) * CROSSED for angle in np.radians(angles)]
    joint = [joint_log_posterior(Y, [PAIR, W], prior=PRIOR, **VARIANCES)[0] for W in rivals]
    shown, rival = (np.exp(joint).sum(axis=axis)[:, 1] for axis in (2, 1))
    yield "rivalry", "The identity shown, jointly", angles, shown
    yield "rivalry", "The identity shown, alone", angles, _probability(Y)[0]
    yield "rivalry", "Its rival, jointly", angles, rival
    yield "rivalry", "Its rival, alone", angles, [_probability(Y, W=W)[0] for W in rivals]
