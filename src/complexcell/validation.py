"""Checked settings: shared types, and pydantic's complaints as plain sentences."""

import difflib
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, TypeAdapter, ValidationError

from complexcell.errors import InputError


def _as_number(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("Input should be a number")
    # YAML reads 3e5 as text, and pydantic parses no exponent in an integer.
    return (
        float(value) if isinstance(value, str) and value[:1].isdigit() and "e" in value else value
    )


Whole = Annotated[int, Field(ge=0), BeforeValidator(_as_number)]
Count = Annotated[int, Field(ge=1), BeforeValidator(_as_number)]
Real = Annotated[float, Field(allow_inf_nan=False), BeforeValidator(_as_number)]


_adapter: Any = cache(TypeAdapter)


def validate(kind: Any, values: Any, known: Mapping[str, Any] | None = None, name: str = "") -> Any:
    """Convert `values` to the type `kind`, or raise an `InputError` with a line a mistake.

    `known` holds the valid keys, nested as `values` is, to suggest one for a misspelt key.
    """
    try:
        return _adapter(kind).validate_python(values)
    except ValidationError as error:
        lines = [_explain(mistake, list(_dotted(known or {})), name) for mistake in error.errors()]
        raise InputError("\n".join(lines)) from None


def _explain(mistake: Mapping[str, Any], known: list[str], name: str) -> str:
    key = ".".join(map(str, mistake["loc"])) or name
    if mistake["type"] in ("extra_forbidden", "unexpected_keyword_argument"):
        return f"{key}: unknown key.{_suggestion(key, known)}"
    message = mistake["msg"].removeprefix("Value error, ")
    if not key or message.endswith("."):  # a whole sentence of ours names the value itself
        return f"{key}: {message}".removeprefix(": ")
    if mistake["type"] in ("dataclass_type", "model_type"):
        message = "Input should be a section of keys"
    return f"{key}: {message}, not {mistake['input']!r}."


def _suggestion(key: str, known: list[str]) -> str:
    """The closest key of the same section, or else of any: a key may be in the wrong place."""
    section, _, word = key.rpartition(".")
    siblings = [other for other in known if other.rpartition(".")[0] == section]
    for candidates, cutoff in ((siblings, 0.8), (known, 0.9), (siblings, 0.5)):
        words = [other.rpartition(".")[2] for other in candidates]
        if close := difflib.get_close_matches(word.lower(), words, n=1, cutoff=cutoff):
            return f" Did you mean {candidates[words.index(close[0])]}?"
    return f" The keys here are {', '.join(siblings)}."


def _dotted(keys: Mapping[str, Any], prefix: str = "") -> Iterator[str]:
    for key, value in keys.items():
        yield prefix + key
        if isinstance(value, Mapping):
            yield from _dotted(value, f"{prefix}{key}.")
