"""Showing how far a phase has come."""

import sys

from tqdm import tqdm

LOG_FORMAT = "{desc}: {n:,} of {total:,} updates, {remaining} left{postfix}"


class _LineWriter:
    """Turns each redrawing of a bar into a line of its own, for logs."""

    def write(self, text: str) -> None:
        if text.strip():
            print(text.strip(), file=sys.stderr, flush=True)


def create_progress_bar(title: str | None, initial: int, total: int) -> tqdm:
    """Without a title, it shows nothing."""
    options = {"total": total, "initial": initial, "desc": title}
    if title and not sys.stderr.isatty():
        return tqdm(**options, file=_LineWriter(), bar_format=LOG_FORMAT, mininterval=5)
    return tqdm(**options, disable=not title)
