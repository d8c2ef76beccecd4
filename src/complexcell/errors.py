"""Failures that a user can mend. Their messages need no traceback."""

import warnings
from pathlib import Path


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """In the name of the user's own line."""
    warnings.warn(message, category, skip_file_prefixes=(str(Path(__file__).parent),))


class InputError(ValueError):
    """A setting, a file or an array cannot be used."""


class DivergenceError(InputError):
    """Training blew up, because a rate is too high for the data."""
