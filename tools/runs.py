"""A table of long runs, which is completed row by row. Delete a row to have it made again."""

import time
import warnings
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from complexcell.files import save_table

ONE_CORE: dict[str, Any] = {"n_threads": 1, "backend": "numpy"}


def complete(
    path: Path, runs: Iterable[dict[str, Any]], measure: Callable[..., dict[str, Any]]
) -> None:
    rows = pd.read_csv(path).to_dict("records") if path.exists() else []
    for run in runs:
        if not any(row.items() >= run.items() for row in rows):
            with warnings.catch_warnings(record=True) as caught:
                found = measure(**run)
            rows.append(run | found | {"n_warnings": len(caught)})
            print(rows[-1], *(warning.message for warning in caught), flush=True)
            save_table(path, pd.DataFrame(rows))


def timed[T](work: Callable[[], T]) -> tuple[T, float]:
    start = time.process_time()
    return work(), time.process_time() - start
