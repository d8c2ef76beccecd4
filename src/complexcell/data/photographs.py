"""Patches and clips from photographs, as a retina would pass them on."""

import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image
from scipy.ndimage import gaussian_filter

from complexcell.data.images.files import find_files, is_image, read_image
from complexcell.errors import InputError
from complexcell.files import StrPath
from complexcell.seeding import RandomState, root_seed
from complexcell.validation import Count, validate

MAX_PHOTOGRAPHS = 100
MIN_SIDE, MAX_AREA = 64, 512**2
HELD_OUT_FRACTION = 0.2
DARK_LEVEL = 0.03  # of the brightest, added before the logarithm
SURROUND, GAIN_POOL = 2, 4  # the widths of two Gaussian windows, in pixels
GAIN_FLOOR = 0.01  # of the picture's mean power, so that noise in a clear sky stays faint

logger = logging.getLogger(__name__)


def read_photographs(source: StrPath) -> list[np.ndarray]:
    """Read each photograph below a folder as its local contrast.

    A picture is made grey, and shrunk if it has more pixels than 512 x 512. Each log grey level
    then loses the mean of its surround, and is divided by the contrast nearby.

    Parameters
    ----------
    source : str or path-like
        A directory, or one picture. Of more than 100 pictures, 100 are taken at even steps.

    Returns
    -------
    pictures : list of ndarray of shape (height, width)

    Examples
    --------
    >>> from importlib.resources import files
    >>> from complexcell.data.photographs import read_photographs
    >>> pictures = read_photographs(files("sklearn.datasets.images") / "china.jpg")
    >>> [picture.shape for picture in pictures]
    [(418, 627)]
    """
    if not Path(source).exists():
        raise InputError(f"{source} does not exist. It should be a folder of photographs.")
    paths = list(filter(is_image, find_files(Path(source))))
    if not paths:
        raise InputError(f"{source} holds no photographs in a known format, such as JPEG or PNG.")
    if len(paths) > MAX_PHOTOGRAPHS:
        logger.info("Using %d of the %d photographs.", MAX_PHOTOGRAPHS, len(paths))
        paths = [paths[i] for i in np.linspace(0, len(paths) - 1, MAX_PHOTOGRAPHS, dtype=int)]
    return [_local_contrast(_grey_levels(path)) for path in paths]


def draw_clips(
    pictures: Sequence[np.ndarray],
    n_clips: int = 10_000,
    n_frames: int = 8,
    side: int = 16,
    held_out: bool = False,
    random_state: RandomState = None,
) -> np.ndarray:
    """Follow small windows that wander over the pictures, by up to a pixel each way a frame.

    Parameters
    ----------
    pictures : sequence of ndarray of shape (height, width)
        As `read_photographs` gives them. Each is as likely as any other to give a clip.
    n_clips : int, default=10000
    n_frames : int, default=8
        With 1, the clips are still patches.
    side : int, default=16
        Of the square window, in pixels.
    held_out : bool, default=False
        Draw from the last fifth of each picture's longer side, which is otherwise never drawn.
    random_state : int, generator or None, default=None

    Returns
    -------
    clips : ndarray of shape (n_clips, n_frames, side * side)
        In float32 and in random order. Each frame has a mean of 0.

    Examples
    --------
    >>> import numpy as np
    >>> from complexcell.data.photographs import draw_clips
    >>> draw_clips([np.random.default_rng(0).normal(size=(64, 64))], 100).shape
    (100, 8, 256)
    """
    sizes = {"n_clips": n_clips, "n_frames": n_frames, "side": side}
    n_clips, n_frames, side = (validate(Count, size, name=name) for name, size in sizes.items())
    if not len(pictures) or any(np.ndim(picture) != 2 for picture in pictures):
        raise InputError("pictures must be a list of one or more arrays, each height x width.")
    rng = np.random.default_rng([root_seed(random_state), bool(held_out)])
    owners = rng.integers(len(pictures), size=n_clips)
    clips = np.empty((n_clips, n_frames, side**2), np.float32)
    for number, picture in enumerate(pictures):
        region, is_mine = _region(np.asarray(picture), held_out), owners == number
        if min(region.shape) < side + n_frames - 1:
            raise InputError(
                f"Picture {number + 1} is too small for {n_frames} frames of {side} pixels a side: "
                f"the part to draw from is {region.shape[1]} x {region.shape[0]}."
            )
        windows = sliding_window_view(region, (side, side))
        walks = rng.integers(-1, 2, (is_mine.sum(), n_frames, 2)).cumsum(axis=1)
        walks -= walks.min(axis=1, keepdims=True)
        walks += rng.integers(windows.shape[:2] - walks.max(axis=1, keepdims=True))
        clips[is_mine] = windows[walks[..., 0], walks[..., 1]].reshape(-1, n_frames, side**2)
    clips -= clips.mean(axis=2, keepdims=True)
    return clips


def _region(picture: np.ndarray, held_out: bool) -> np.ndarray:
    axis = int(picture.shape[1] >= picture.shape[0])
    width = max(round(HELD_OUT_FRACTION * picture.shape[axis]), MIN_SIDE // 2)
    return np.split(picture, [-width], axis)[bool(held_out)]


def _grey_levels(path: Path) -> np.ndarray:
    """From 0 to 1, whatever the file's depth."""
    levels = read_image(str(path)).astype(np.float32)
    if levels.ndim == 3:  # on mid-grey, so that whatever lies under a clear pixel stays hidden
        levels = 128 + (levels[..., 0] - 128) * levels[..., 1] / 255
    height, width = levels.shape
    if min(height, width) < MIN_SIDE:
        raise InputError(
            f"{path} is too small, at {width} x {height} pixels. A photograph needs {MIN_SIDE} "
            "each way."
        )
    if not np.isfinite(levels).all():
        raise InputError(f"{path} has grey levels that are not finite.")
    if not np.ptp(levels):
        raise InputError(f"{path} is flat: it has one grey level, so it shows nothing to learn.")
    levels -= levels.min(initial=0)
    if (scale := (MAX_AREA / levels.size) ** 0.5) < 1:
        size = max(round(width * scale), MIN_SIDE), max(round(height * scale), MIN_SIDE)
        levels = np.asarray(Image.fromarray(levels).resize(size, Image.Resampling.LANCZOS))
    return np.maximum(levels, 0) / levels.max()


def _local_contrast(levels: np.ndarray) -> np.ndarray:
    """Without this, a scene of a few strong edges on a smooth ground gives few complex cells."""
    brightness = np.log(levels + DARK_LEVEL)
    detail = brightness - gaussian_filter(brightness, SURROUND)
    power = gaussian_filter(detail**2, GAIN_POOL)
    return detail / np.sqrt(power + GAIN_FLOOR * power.mean() + np.finfo(np.float32).eps)
