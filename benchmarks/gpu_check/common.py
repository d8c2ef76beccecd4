"""The options, data and formatting that the sections share."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from complexcell import ComplexCellModel, SimpleCellModel
from complexcell.data.dataset import Dataset
from complexcell.data.preprocessing import Preprocessing

ROOT = Path(__file__).parents[2]
ESTIMATORS = {"SCM": SimpleCellModel, "CCM": ComplexCellModel}


@dataclass(frozen=True)
class Options:
    backend: str
    mnist_directory: Path | None
    is_quick: bool

    def scale_count(self, count: int) -> int:
        """The number of updates or steps, which --quick reduces to a token amount."""
        return min(count, 10) if self.is_quick else count


@cache
def load_digits(side: int) -> Dataset:
    """The bundled 5,000 + 5,000 digits, as rows of `side` x `side` bits."""
    images = Dataset.load(ROOT / "workflow/resources/mnist-draw.npz")
    return Preprocessing(side).apply_to_dataset(images)


def measure_seconds(function: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - start


def format_row(*cells: object) -> str:
    return f"| {' | '.join(map(str, cells))} |"


def format_header(*titles: object) -> Iterator[str]:
    yield format_row(*titles)
    yield "|---" * len(titles) + "|"
