"""Class labels in one form, whichever kind of file they came from."""

import re
import unicodedata

import numpy as np

from complexcell.errors import InputError

MAX_LENGTH = 200
MAX_COMPARED_ROWS, MIN_EXPLAINED = 5_000, 0.02
_MISSING = ("", "nan", "n/a", "#n/a", "null")
_NUMBER = re.compile(r"[+-]?\d{1,15}([.,]\d*)?([eE][+-]?0?\d)?")


def normalize_labels(labels: np.ndarray, source: object) -> np.ndarray:
    """Whole numbers if all of them are, and otherwise text."""
    texts = np.array(
        [y.decode(errors="replace") if isinstance(y, bytes) else str(y) for y in labels], object
    )
    distinct, places, counts = np.unique(texts, return_inverse=True, return_counts=True)
    names = [
        unicodedata.normalize("NFC", y).strip() for y in distinct
    ]  # macOS stores accents apart
    if missing := [name for name in names if name.lower() in _MISSING]:
        raise InputError(f"{source} has an item with no label, but {missing[0]!r}.")
    if max(map(len, names)) > MAX_LENGTH:
        raise InputError(f"{source} has a label of more than {MAX_LENGTH} characters.")
    numbers = np.array(
        [n.replace(",", ".") if _NUMBER.fullmatch(n) else "nan" for n in names], float
    )
    if ((numbers % 1 == 0) & (abs(numbers) < 2**53)).all():
        return numbers.astype(np.int64)[places]
    if 0 < counts[np.isnan(numbers)].sum() <= max(1, len(labels) // 1000) < len(labels):
        stray = names[np.isnan(numbers).argmax()]
        raise InputError(f"{source} has the label {stray!r} among labels that are numbers.")
    _check_spellings(names, source)
    return np.array(names)[places]


def _check_spellings(names: list[str], source: object) -> None:
    spellings: dict[str, str] = {}
    for name in names:
        plain = " ".join(unicodedata.normalize("NFKC", name).casefold().split()).rstrip(".,;")
        # Single letters are exempt: "a" and "A" are different characters to recognise.
        if len(plain) > 1 and (other := spellings.setdefault(plain, name)) != name:
            raise InputError(
                f"{source} has the labels {other!r} and {name!r}, which differ only in case or "
                "punctuation. Spell them alike, or tell them further apart."
            )


def from_one_hot(y: np.ndarray, source: object) -> np.ndarray:
    if not is_one_hot(y):
        raise InputError(f"{source} should have one label an item, but has {y.shape[1]}.")
    return y.argmax(axis=1)


def is_one_hot(y: np.ndarray) -> bool:
    return bool(np.isin(y, (0, 1)).all() and (y.sum(axis=1) == 1).all())


def looks_like_labels(column: np.ndarray, rival: np.ndarray, x: np.ndarray) -> bool:
    """Whether `column` holds a few whole numbers, and `rival` is no better guess at the labels.

    A noisy corner pixel holds a few whole numbers too, but says nothing about the other pixels.
    """
    if not _has_few_whole_values(column):
        return False
    step = -(-len(x) // MAX_COMPARED_ROWS)
    ours, theirs = (_explained(y[::step], x[::step]) for y in (column, rival))
    return not _has_few_whole_values(rival) or theirs < max(2 * ours, MIN_EXPLAINED)


def _has_few_whole_values(column: np.ndarray) -> bool:
    values, counts = np.unique(column, return_counts=True)
    is_varied = 1 < len(values) <= len(column) / 2 and counts.max() < 0.98 * len(column)
    return bool(is_varied and (values % 1 == 0).all())


def _explained(y: np.ndarray, x: np.ndarray) -> float:
    """The share of the variance that lies between the classes, beyond what chance gives."""
    x = x - x.mean(axis=0)
    classes = np.unique(y)
    between = sum(np.square(x[y == c].sum(axis=0)).sum() / np.sum(y == c) for c in classes)
    return float(between / max(np.square(x).sum(), 1e-9) - (len(classes) - 1) / len(y))
