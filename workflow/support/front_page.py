"""The report's first page: what was read, the main numbers, and every warning."""

import json
from collections.abc import Iterable, Mapping
from html import escape
from pathlib import Path

lazy import pandas as pd

from complexcell.evaluation.methods import LABELS

# Each table's title, and the headings of its main columns.
TABLES = {
    "retrieval": ("Retrieval of test items", {"map": "mAP", "knn_1": "1-NN accuracy"}),
    "density": ("Density of test items", {"log_likelihood": "Log-likelihood, nats"}),
    "imputation_summary": (
        "Hidden cells, filled",
        {
            "share_wrong": "Categories wrong",
            "relative_error": "Error of numbers, beside the median's",
        },
    ),
    "claims": ("The paper's claims", {"verdict": "Verdict"}),
}
WARNING = "Warning: "  # starts a line of a job's log


def front_page(results: Path, current: set[Path], logs: Iterable[Path], notes: list[str]) -> str:
    """One line of HTML, from the `current` files and the `logs` of the jobs that made them."""
    parts, warnings = [], list(notes)
    title = ""
    for path in sorted({results / "data/summary.json", results / "imputed/summary.json"} & current)[
        :1
    ]:
        summary = json.loads(path.read_bytes())
        title = f"<h1>{escape(summary['facts'].get('Source', ''))}</h1>"
        parts += ["<h2>The data</h2>", _table(summary["facts"].items())]
        warnings += summary["warnings"]
    for name, (heading, columns) in TABLES.items():
        if (path := results / f"tables/{name}.csv") in current:
            table = pd.read_csv(path, index_col=0).rename(index=LABELS)[list(columns)].round(3)
            parts += [f"<h2>{heading}</h2>", _table(table.itertuples(), columns)]
    lines = (line for log in logs for line in log.read_text("utf-8", "replace").splitlines())
    warnings += [line.removeprefix(WARNING) for line in lines if line.startswith(WARNING)]
    items = "".join(f"<li>{escape(warning)}</li>" for warning in dict.fromkeys(warnings))
    parts.insert(
        0, f"<h2>Warnings</h2><ul>{items}</ul>" if items else "<p>There are no warnings.</p>"
    )
    return " ".join("".join([title, *parts]).split())


def _table(rows: Iterable[Iterable[object]], headings: Mapping[str, str] | None = None) -> str:
    def line(cells: Iterable[object], tag: str) -> str:
        return f"<tr>{''.join(f'<{tag}>{escape(str(cell))}</{tag}>' for cell in cells)}</tr>"

    head = f"<thead>{line(['', *headings.values()], 'th')}</thead>" if headings else ""
    return f"<table>{head}<tbody>{''.join(line(row, 'td') for row in rows)}</tbody></table>"
