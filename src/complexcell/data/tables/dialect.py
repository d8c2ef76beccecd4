"""The form of a table's file, and the choice of its delimiter."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from unicodedata import normalize

SPACES, UNDELIMITED = r"\s+", ""  # runs of spaces; and lines of 0s and 1s
SINGLE_COLUMN = "\x1f"  # a delimiter that no text contains
MAX_TITLE_ROWS = 20


@dataclass(frozen=True)
class Dialect:
    delimiter: str = ","
    has_header: bool = True
    is_transposed: bool = False

    @property
    def separator(self) -> str:
        """The one character that stands for the delimiter, once a line is normalized."""
        return {SPACES: " ", UNDELIMITED: ","}.get(self.delimiter, self.delimiter)


def parse_delimiter(text: str) -> str:
    """From a user's setting, in which a tab is hard to type."""
    delimiter = "\t" if text.lower() in ("tab", r"\t") else text
    is_character = len(delimiter) == 1 and delimiter.isascii() and delimiter not in '"\r\n'
    if not is_character and delimiter not in ("auto", SPACES):
        raise ValueError(r"Input should be auto, tab, \s+ or one ASCII character")
    return delimiter


def detect_delimiter(lines: Sequence[str], expected_names: Sequence[str] = ()) -> str:
    """The one that yields a model's column names, or else the most rows of equal width."""
    has_one_length = len({len(line.strip()) for line in lines}) == 1
    if has_one_length and all(re.fullmatch("[01]{2,}", line.strip()) for line in lines):
        return UNDELIMITED
    if normalize_name(lines[0]) == "text":  # a list of documents
        return SINGLE_COLUMN
    expected = set(map(normalize_name, expected_names))

    def compute_score(delimiter: str) -> tuple[int, float]:
        rows = _split_leniently(lines, delimiter)
        headers = rows[:MAX_TITLE_ROWS] if expected else []
        name_counts = (len(expected.intersection(map(normalize_name, row))) for row in headers)
        width, row_count = Counter(map(len, reversed(rows))).most_common(1)[0]
        is_split = width > 1 and (len(rows[0]) > 1 or delimiter not in (SPACES, " "))
        return max(name_counts, default=0), is_split * row_count / len(rows)

    # The first wins a tie. A comma may be a decimal mark, and a space may be part of a cell.
    delimiters = [SINGLE_COLUMN, "\t", ";", "|", ",", SPACES, " "]
    return max(delimiters, key=compute_score)


def _split_leniently(lines: Iterable[str], delimiter: str) -> list[list[str]]:
    separator, is_padded = Dialect(delimiter).separator, delimiter != " "
    lines = map(str.strip, lines) if delimiter == SPACES else lines
    return list(csv.reader(lines, delimiter=separator, skipinitialspace=is_padded))


def index_names(names: Sequence[str]) -> Callable[[str], int | None]:
    """A lookup of a column's index. Case and spacing count only if a name matches exactly."""
    indices = {normalize_name(name): index for index, name in enumerate(names)}
    indices |= {name: index for index, name in enumerate(names)}
    return lambda name: indices.get(name, indices.get(normalize_name(name)))


def normalize_name(name: object) -> str:
    return " ".join(normalize("NFC", str(name)).strip().lstrip("#").casefold().split())
