"""Following a run of Snakemake, and showing only what its user needs."""

import csv
import json
import os
import re
import signal
import subprocess
import sys
from collections import deque
from collections.abc import Callable, Sequence
from pathlib import Path
from shutil import get_terminal_size
from typing import Any, NoReturn

MARK, VARIABLE = "\x1e", "COMPLEXCELL_MARK"  # starts each line that the workflow means for its user
TARGETS = "COMPLEXCELL_TARGETS"
N_LAST_LINES, MAX_SHOWN_ROWS = 15, 12
# For a target, the table of its main numbers, and their columns.
NUMBERS = {
    "retrieval": ("method", "map", "knn_1"),
    "density": ("method", "log_likelihood", "is_reliable"),
    "claims": ("claim", "verdict"),
    "imputation_summary": ("method", "share_wrong", "relative_error"),
}
_STEPS = re.compile(r"\d+ of \d+ steps \(\d+%\) done")
_UPDATES = re.compile(r"(\w+ [\w -]+): ([\d,]+) of ([\d,]+) updates")


def tell(*lines: str) -> None:
    """From the workflow to its user, however it was started."""
    mark = os.environ.get(VARIABLE, "")
    sys.stderr.write("".join(f"{mark}{line}\n" for text in lines for line in text.splitlines()))


def stop(cause: object) -> NoReturn:
    mark = os.environ.get(VARIABLE, "")
    sys.exit("\n".join(mark + line for line in f"Error: {cause}".splitlines()))


def announce_ending(ending: Callable[[list[str]], dict[str, list[str]]]) -> None:
    """No handler runs if there is nothing to do, so the workflow says this beforehand."""
    if targets := os.environ.pop(TARGETS, None):
        tell(json.dumps(ending(json.loads(targets))))


def run_quietly(command: Sequence[str], targets: list[str]) -> int:
    options: Any = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "errors": "replace"}
    process = subprocess.Popen(
        command, env=os.environ | {VARIABLE: MARK, TARGETS: json.dumps(targets)}, **options
    )
    received_signals: list[int] = []

    def handle_signal(number: int, _: object) -> None:
        received_signals.append(number)
        if number == signal.SIGTERM:  # a terminal sends SIGINT to Snakemake too
            process.send_signal(number)

    signal.signal(signal.SIGINT, handle_signal)
    signal.signal(signal.SIGTERM, handle_signal)
    last, screen, ending, errors = deque[str](maxlen=N_LAST_LINES), _Screen(), {}, list[str]()
    is_in_error = False  # whose message may have several lines
    for line in (line.rstrip("\n") for line in process.stdout or ()):
        last.append(line)
        _, is_marked, text = line.partition(MARK)
        is_in_error = text.startswith("Error: ") or (is_in_error and bool(is_marked))
        if text.startswith('{"tables"'):
            ending = json.loads(text)
        elif is_in_error:
            errors.append(text)
        elif is_marked:
            screen.keep(text)
        elif updates := _UPDATES.match(line):
            is_end = updates[2] == updates[3] and updates[1].endswith(" training")
            screen.progress(line, f"{updates[1]}: done" if is_end else None)
        elif _STEPS.fullmatch(line):
            screen.progress(line, None)
    screen.progress("", None)
    if process.wait() and received_signals:
        print("Interrupted. The same command resumes the run.", file=sys.stderr)
        return 128 + received_signals[0]
    if process.returncode:
        cause = errors or [
            *filter(None, last),
            "Error: The run stopped. --verbose shows its whole log.",
        ]
        print(*dict.fromkeys(cause), sep="\n", file=sys.stderr)
    elif ending:
        print(*_numbers(ending["tables"]), *ending["words"], sep="\n")
    return process.returncode


class _Screen:
    """A terminal also gets one line of progress, which the next overwrites."""

    def __init__(self) -> None:
        self.kept, self.is_live = set[str](), sys.stderr.isatty()

    def keep(self, line: str) -> None:
        if line not in self.kept:
            self.kept.add(line)
            print("\r\x1b[K" * self.is_live + line, file=sys.stderr, flush=True)

    def progress(self, line: str, lasting: str | None) -> None:
        if self.is_live:
            shown = line[: get_terminal_size().columns - 1]
            print(f"\r\x1b[K{shown}", end="", file=sys.stderr, flush=True)
        elif lasting:
            self.keep(lasting)


def _numbers(paths: Sequence[str]) -> list[str]:
    lines = []
    for path in (Path(path) for path in paths if Path(path).stem in NUMBERS):
        with path.open(encoding="utf-8", newline="") as file:
            rows = [[row[key] for key in NUMBERS[path.stem]] for row in csv.DictReader(file)]
        rows = [list(NUMBERS[path.stem]), *rows[:MAX_SHOWN_ROWS]]
        lines += ["", *("".join(f"{cell:<16}" for cell in row).rstrip() for row in rows)]
    return [*lines, ""] if lines else []
