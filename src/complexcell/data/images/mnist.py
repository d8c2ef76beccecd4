"""Facts about MNIST, and about the draw from it that ships with the workflow."""

import hashlib
from pathlib import Path

import numpy as np

from complexcell.data.arrays import idx
from complexcell.data.dataset import Dataset, draw
from complexcell.errors import InputError

NAMES = {
    "x_train": "train-images-idx3-ubyte",
    "y_train": "train-labels-idx1-ubyte",
    "x_test": "t10k-images-idx3-ubyte",
    "y_test": "t10k-labels-idx1-ubyte",
}
# Of the unpacked files, because copies differ in their gzip wrapping.
SHA256 = {
    "x_train": "ba891046e6505d7aadcbbe25680a0738ad16aec93bde7f9b65e87a2fc25776db",
    "y_train": "65a50cbbf4e906d70832878ad85ccda5333a97f0f4c3dd2ef09a8a9eef7101c5",
    "x_test": "0fa7898d509279e482958e8ce81c8e77db3f2f8254e26661ceb7762c4d494ce7",
    "y_test": "ff7bcfd416de33731a308c3f266cc351222c34898ecbeaf847f06e48f7ec33f2",
}
N_CLASSES, N_TRAINING, TEST_SHAPE = 10, 60_000, (10_000, 28, 28)
PAPER_PER_CLASS = 500
SMALLEST_CLASS = 892  # the test set's fives
BUNDLE_SEED, BUNDLE_PER_CLASS = 0, PAPER_PER_CLASS


def is_part(array: np.ndarray, part: str) -> bool:
    return hashlib.sha256(idx.encode(array)).hexdigest() == SHA256[part]


def verify(array: np.ndarray, part: str, name: object) -> None:
    if not is_part(array, part):
        raise InputError(f"{name} is not MNIST's file: its SHA-256 differs.")


def find_copies(directory: Path, part: str) -> list[Path]:
    files = sorted(directory.glob("*"))
    return [path for path in files if idx.standard_name(path) == NAMES[part] and path.is_file()]


def is_complete(directory: Path) -> bool:
    return all(find_copies(directory, part) for part in NAMES)


def read_directory(directory: Path) -> Dataset:
    """All the digits, verified."""
    arrays = {}
    for part in NAMES:
        for path in find_copies(directory, part):
            arrays[part] = idx.read_file(path)
            verify(arrays[part], part, path)
    return Dataset(**arrays)


def bundle_covers(per_class: int | str, seed: int) -> bool:
    return seed == BUNDLE_SEED and per_class in range(BUNDLE_PER_CLASS + 1)


def format_instructions(directory: Path) -> str:
    return (
        f"The bundled digits cover only data.seed {BUNDLE_SEED} with data.per_class up to "
        f"{BUNDLE_PER_CLASS}. Put {', '.join(name + '.gz' for name in NAMES.values())} in "
        f"{directory}, or set data.source to a folder that has them."
    )


def draw_mnist(directory: Path, bundle: Path, per_class: int | str, seed: int) -> Dataset:
    """The draw from the files in `directory`, or else the very same draw from the bundle."""
    if is_complete(directory):
        try:
            return draw(read_directory(directory), per_class, seed)
        except InputError:
            if not bundle_covers(per_class, seed):
                raise
    elif not bundle_covers(per_class, seed):
        raise InputError(f"MNIST is not here. {format_instructions(directory)}")
    first = slice(N_CLASSES * int(per_class))
    return Dataset.load(bundle).select(first, first)
