"""Damaging test images, and what simple methods make of them."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter
from sklearn.decomposition import PCA

from complexcell.data.dataset import Dataset

MAX_VALIDATION_ROWS = 1_000
TRUSTS = (0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.8)  # how far an observed pixel sways an estimate


class Damage(NamedTuple):
    task: str  # "flip" or "block"
    level: float  # the share of pixels flipped or missing
    x: np.ndarray  # 0 where missing
    missing: np.ndarray

    @property
    def flip_rate(self) -> float:
        return self.level if self.task == "flip" else 0


def damage(x: np.ndarray, flip_rates: Sequence[float], block: int, seed: int) -> list[Damage]:
    """The images with each share of their pixels flipped, and with a random square missing."""
    rng, side = np.random.default_rng(seed), math.isqrt(x.shape[1])
    none = np.zeros(x.shape, bool)
    flipped = [Damage("flip", rate, x ^ (rng.random(x.shape) < rate), none) for rate in flip_rates]
    offsets = np.arange(side) - rng.integers(side - block + 1, size=(2, len(x), 1))
    rows, columns = (offsets >= 0) & (offsets < block)
    missing = (rows[:, :, None] & columns[:, None, :]).reshape(x.shape)
    return [*flipped, Damage("block", block**2 / side**2, x * ~missing, missing)]


# A baseline estimates the clean pixels from the training set, once for each value of its setting.
Baseline = Callable[[Damage, np.ndarray], Iterator[np.ndarray]]


def _median(damaged: Damage, x_train: np.ndarray) -> Iterator[np.ndarray]:
    """The share of known neighbours that are on. Above a half, so is their median."""
    side = math.isqrt(damaged.x.shape[1])
    for window in (3, 5, 7):
        on, known = (
            uniform_filter(a.reshape(-1, side, side), (1, window, window), float, mode="nearest")
            for a in (damaged.x, ~damaged.missing)
        )
        yield (on / np.maximum(known, 1e-6)).reshape(damaged.x.shape)


def _pca(damaged: Damage, x_train: np.ndarray) -> Iterator[np.ndarray]:
    pca = PCA(min(80, *x_train.shape), svd_solver="covariance_eigh").fit(x_train)
    for n_components in (10, 20, 30, 40, 60, 80):
        basis, estimate = pca.components_[:n_components], pca.mean_
        for _ in range(10 if damaged.missing.any() else 1):  # missing pixels take the last guess
            filled = np.where(damaged.missing, estimate, damaged.x)
            estimate = pca.mean_ + (filled - pca.mean_) @ basis.T @ basis
        yield estimate


def _neighbours(damaged: Damage, x_train: np.ndarray) -> Iterator[np.ndarray]:
    """The mean of the training images that differ in the fewest known pixels."""
    costs, train = (1 - 2.0 * damaged.x) * ~damaged.missing, x_train.T.astype(float)
    blocks = np.array_split(costs, 1 + costs.shape[0] * len(x_train) // 2**22)
    order = np.concatenate([np.argsort(b @ train, kind="stable")[:, :32].copy() for b in blocks])
    total = np.zeros(damaged.x.shape)
    for k, rows in enumerate(order.T, start=1):
        total += x_train[rows]
        if k.bit_count() == 1:
            yield total / k


BASELINES: dict[str, Baseline] = {"median": _median, "pca": _pca, "neighbours": _neighbours}


def restore_by_baselines(
    data: Dataset, flip_rates: Sequence[float], block: int, seed: int
) -> dict[str, list[np.ndarray]]:
    """Each baseline's restorations, with its setting and its trust chosen on validation data."""
    held, damaged = data.validation(), damage(data.x_test, flip_rates, block, seed)
    clean = held.x_test[:MAX_VALIDATION_ROWS]
    restored = {"nothing": [d.x for d in damaged]}
    for name, baseline in BASELINES.items():
        restored[name] = []
        for trial, test in zip(damage(clean, flip_rates, block, seed=0), damaged, strict=True):
            _, setting, trust = min(
                (np.mean(_decide(estimate, trial, trust) != clean), setting, trust)
                for setting, estimate in enumerate(baseline(trial, held.x_train))
                for trust in TRUSTS
            )
            restored[name].append(_decide(list(baseline(test, data.x_train))[setting], test, trust))
    return restored


def _decide(estimate: np.ndarray, damaged: Damage, trust: float) -> np.ndarray:
    if not damaged.flip_rate:
        return np.where(damaged.missing, estimate > 0.5, damaged.x)
    return estimate + trust * (damaged.x - 0.5) > 0.5
