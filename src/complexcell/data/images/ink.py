"""Ink and paper: an image's grey levels become the amount of ink at each pixel."""

from typing import Literal

import numpy as np
from PIL import Image

Ink = Literal["auto", "light", "dark"]

PLAIN_FRACTION = 0.75  # of its border, for an image to have a plain background
NEAR_BLACK = 8  # the largest level that needs no removal
MAX_GRAIN = 20  # by which plain paper strays from its smooth shading
MIN_CONTRAST, FULL_CONTRAST = 16, 200  # between them, ink is strengthened
STROKE_LEVEL = 128  # to which a thin stroke is raised, once shrinking has dimmed it


def flatten(image: np.ndarray) -> np.ndarray:
    """One grey channel. Where it is transparent, the image gets a contrasting background."""
    if image.ndim == 2:
        return image
    grey, alpha = np.moveaxis(np.asarray(Image.fromarray(image).convert("LA"), np.float32), 2, 0)
    background = 255 if (grey * alpha).sum() < 128 * alpha.sum() else 0
    return np.rint(background + (grey - background) * alpha / 255).astype(np.uint8)


def has_paper(grey: np.ndarray) -> bool:
    return is_on_black(grey) or is_on_black(255 - grey) or _fit_paper(grey) is not None


def has_bright_border(grey: np.ndarray) -> bool:
    return bool(np.median(_border(grey)) > 127)


def lift_ink(grey: np.ndarray, ink: Ink) -> tuple[np.ndarray, bool]:
    """Light ink on black, and whether the image was inverted for that."""
    # A bright object may cover much of its black border.
    if ink == "light" or (ink == "auto" and not _mostly(_border(grey) > NEAR_BLACK)):
        return grey, False
    if is_on_black(255 - grey):
        return _strengthen(255 - grey), True
    if (fit := _fit_paper(grey)) is None:
        is_dark = ink == "dark" or _mostly(_border(grey) > 127)
        return 255 - grey if is_dark else grey, is_dark
    paper, grain = fit
    above = grey - paper
    is_dark = ink == "dark" or bool(np.sum(above * above * above) < 0)  # ink skews the levels
    amounts = (-above if is_dark else above) - grain
    return _strengthen(amounts.clip(0, 255).astype(np.uint8)), is_dark


def resize(grey: np.ndarray, size: int) -> np.ndarray:
    """The longer side becomes `size`. Thin strokes stay visible."""
    height, width = (max(1, round(size * side / max(grey.shape))) for side in grey.shape)

    def resized(levels: np.ndarray) -> np.ndarray:
        return np.asarray(Image.fromarray(levels).resize((width, height), Image.Resampling.BICUBIC))

    small = resized(grey)
    is_drawing = max(grey.shape) > 2 * size and is_on_black(grey) and grey.max() > STROKE_LEVEL
    if not is_drawing or _stroke_level(small) >= STROKE_LEVEL:
        return small
    exact = resized(np.where(grey > NEAR_BLACK, grey, 0).astype(np.float32)).clip(0)
    return (exact * STROKE_LEVEL / _stroke_level(exact)).clip(0, 255).astype(np.uint8)


def _stroke_level(levels: np.ndarray) -> float:
    """The mean level, with each pixel weighted by its ink."""
    return float(np.square(levels, dtype=np.float64).sum() / max(levels.sum(), 1e-9))


def _border(image: np.ndarray) -> np.ndarray:
    return np.concatenate([image[0], image[-1], image[:, 0], image[:, -1]])


def _mostly(holds: np.ndarray) -> bool:
    return bool(np.count_nonzero(holds) >= PLAIN_FRACTION * len(holds))


def is_on_black(grey: np.ndarray) -> bool:
    return _mostly(_border(grey) <= NEAR_BLACK)


def _fit_paper(grey: np.ndarray) -> tuple[np.ndarray, float] | None:
    """The paper's level at each pixel, as a plane through the border, and its grain."""
    rows, columns = np.ogrid[: grey.shape[0], : grey.shape[1]]
    places = [_border(np.broadcast_to(axis, grey.shape)) for axis in (rows, columns, 1)]
    design, levels = np.stack(places, axis=1), _border(grey)
    misses = abs(levels - np.median(levels))
    for _ in range(3):  # each fit leaves out more of the ink that touches the border
        kept = misses <= np.quantile(misses, PLAIN_FRACTION)
        plane = np.linalg.lstsq(design[kept], levels[kept])[0].astype(np.float32)
        misses = abs(levels - design @ plane)
    if not _mostly(misses <= MAX_GRAIN):
        return None
    down, across = ((plane[i] * axis).astype(np.float32) for i, axis in enumerate((rows, columns)))
    return down + across + plane[2], 4 * float(np.median(misses))


def _strengthen(amounts: np.ndarray) -> np.ndarray:
    peak = int(amounts.max())
    if not MIN_CONTRAST <= peak < FULL_CONTRAST:
        return amounts
    return (amounts * np.float32(255 / peak)).astype(np.uint8)
