"""One run at a time in a folder of results. Snakemake locks only the working folder."""

import fcntl
from pathlib import Path

from complexcell.commands.quiet import stop, tell


class Lock:
    """Make it before the jobs are planned, and take it before they start."""

    def __init__(self, results: Path) -> None:
        self.results = results
        self._records = self._list_records()

    def take(self) -> None:
        """The system lifts it however this process ends."""
        (folder := self.results / "provenance").mkdir(parents=True, exist_ok=True)
        self._file = (folder / "lock").open("ab")
        try:
            fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            self._refuse("is writing to")
        except OSError as error:  # some cluster file systems have no locks
            tell(f"Warning: {self.results} cannot be locked: {error}.")
        if self._list_records() != self._records:
            self._refuse("has just changed")

    def _refuse(self, deed: str) -> None:
        self._file.close()
        stop(
            f"Another run {deed} {self.results}. Run this again when that has ended, or "
            "name another folder with --results."
        )

    def _list_records(self) -> dict[Path, int]:
        records = self.results.glob("provenance/files/**/*.json")
        return {path: path.stat().st_mtime_ns for path in records}
