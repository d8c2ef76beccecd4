"""What was read, in a few lines, so that a misread shows before any training."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from complexcell.data.dataset import Dataset
from complexcell.files import StrPath, save_text

MAX_LISTED = 20
WARNING_FRACTION = 0.05  # of the items
MIN_DISTINCTIVE_COLUMNS = 100  # with fewer, rows repeat by chance


@dataclass
class Summary:
    facts: dict[str, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    sizes: dict[str, int] = field(default_factory=dict)

    def __str__(self) -> str:
        width = max(map(len, self.facts)) + 2
        lines = [f"{name + ':':{width}}{value}" for name, value in self.facts.items()]
        lines += [f"Warning: {warning}" for warning in self.warnings]
        # Users' text must not steer a terminal.
        return "\n".join("".join(c if c.isprintable() else "?" for c in line) for line in lines)

    def save(self, path: StrPath) -> None:
        fields = {"facts": self.facts, "warnings": self.warnings, **self.sizes}
        save_text(path, json.dumps(fields, indent=2))

    def count_items(self, data: Dataset) -> None:
        self.facts["Training items"] = f"{len(data.x_train):,}"
        self.facts["Test items"] = f"{len(data.x_test):,}"
        if data.has_labels:
            classes, n_train = np.unique(data.y_train, return_counts=True)
            n_test = np.bincount(classes.searchsorted(data.y_test), minlength=len(classes))
            counts = [
                f"{c} ({a:,} + {b:,})" for c, a, b in zip(classes, n_train, n_test, strict=True)
            ]
            self.facts["Classes"] = (
                f"{len(classes):,}, with training + test items: {format_list(counts)}"
            )

    def describe_rows(self, data: Dataset, is_table: bool = False) -> None:
        """A table has said what its columns are."""
        x_train, x_test = data.x_train, data.x_test
        n_items, n_columns = len(x_train) + len(x_test), x_train.shape[1]
        n_blank = sum(np.count_nonzero(x.max(axis=1) == 0) for x in (x_train, x_test))
        seen = {hash(row.tobytes()) for row in x_train}
        n_shared = sum(hash(row.tobytes()) in seen for row in x_test)
        self.sizes = {"n_train": len(x_train), "n_test": len(x_test), "n_columns": n_columns}
        if not is_table:
            self.facts["Columns"] = f"{n_columns:,}"
            self.facts["Share on"] = f"{x_train.mean(dtype=np.float64):.1%}"
            self.facts["Blank items"] = f"{n_blank:,}"
        self.facts["In both splits"] = f"{n_shared:,} of the {len(x_test):,} test items"
        if is_table or n_columns < MIN_DISTINCTIVE_COLUMNS:
            return
        if n_blank > WARNING_FRACTION * n_items:
            self.warnings.append(f"{n_blank:,} of the {n_items:,} items are blank.")
        if n_shared > WARNING_FRACTION * len(x_test):
            self.warnings.append(
                f"{n_shared:,} of the {len(x_test):,} test items are also training items, which "
                "flatters every score."
            )


def format_list(values: Sequence[object], limit: int = MAX_LISTED, between: str = ", ") -> str:
    rest = f"{between}and {len(values) - limit:,} more" if len(values) > limit else ""
    return between.join(map(str, values[:limit])) + rest
