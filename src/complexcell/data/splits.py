"""The names that people give to training, validation and test sets."""

import re
from collections.abc import Mapping

from complexcell.errors import InputError

_WORDS = {
    "training": ("train", "training", "background"),
    "test": ("test", "testing", "t10k"),
    "validation": ("val", "valid", "validation", "dev", "eval", "evaluation"),
}
_SPLITS = {
    word + ending: split
    for split, words in _WORDS.items()
    for word in words
    for ending in ("", "set", "data")
}


def split_words(name: str) -> list[str]:
    return [word.lower() for word in re.findall("[tT]10[kK]|[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)]


def find_split(name: str) -> str | None:
    """One of "training", "test" and "validation", for a name such as `TestSet`."""
    splits = {_SPLITS[word] for word in split_words(name) if word in _SPLITS}
    return splits.pop() if len(splits) == 1 else None


def name_splits[T](parts: Mapping[str, T], source: object) -> dict[str, T]:
    """The same parts under the names of `find_split`. A single part is for training."""
    if len(parts) == 1:
        return {"training": next(iter(parts.values()))}
    named = {find_split(name) or "": part for name, part in parts.items()}
    if len(named) < len(parts) or "" in named or "training" not in named:
        raise InputError(
            f"{source} has the splits {list(parts)[:10]}. It should have one to train on, and one "
            "to test on."
        )
    return named
