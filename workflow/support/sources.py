"""Users' files: whether they have changed, and which of them a folder of results belongs to."""

import hashlib
import json
import os
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

from complexcell.files import StrPath, save_text

STAMPS = Path(".snakemake/stamps")
SETTLING_NS = 2 * 10**9  # a file system's clock may not tell apart two edits that are closer


def stamp(paths: Sequence[StrPath], root: Path) -> str:
    """A digest of the files' contents, and of their names below `root`.

    They are read again only if their status has changed. No program can set that time back.
    """
    names, stats = [os.path.relpath(path, root) for path in paths], list(map(os.stat, paths))
    status = [(s.st_ino, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for s in stats]
    known = STAMPS / _digest([names, status])
    with suppress(OSError):
        return known.read_text("ascii").strip()
    is_settled = stats and time.time_ns() - max(s.st_ctime_ns for s in stats) > SETTLING_NS
    found = _digest([names, list(map(_contents, paths))])
    if is_settled:
        with suppress(OSError):
            save_text(known, found)
    return found


@dataclass(frozen=True)
class Identity:
    """A source stays the same while any one of these does, so it may be edited or moved."""

    path: str
    from_results: str
    contents: str

    @classmethod
    def of(cls, source: str, contents: str, results: Path) -> Self:
        if source == "mnist":
            return cls(source, source, source)
        path = Path(source).resolve()
        return cls(str(path), os.path.relpath(path, results.resolve()), contents)

    def save(self, results: Path) -> None:
        save_text(results / "provenance/source.json", json.dumps(asdict(self)))

    def conflict(self, results: Path) -> str:
        """Why this source may not write there, or else ""."""
        earlier = self._remembered(results)
        if not earlier or asdict(earlier).items() & asdict(self).items():
            return ""
        return (
            f"{results} holds the results of {earlier.path}, and this run is on {self.path}. Name "
            "that source with --data, or another folder with --results. To overwrite the results, "
            "add --replace. The config's keys are data.source, results_dir and replace."
        )

    @classmethod
    def _remembered(cls, results: Path) -> Self | None:
        with suppress(FileNotFoundError):
            return cls(**json.loads((results / "provenance/source.json").read_bytes()))
        with suppress(FileNotFoundError, KeyError):  # the dataset's record has at least the path
            record = json.loads((results / "provenance/files/data/dataset.npz.json").read_bytes())
            return cls.of(record["settings"]["source"]["source"], "", results)
        return None


def _contents(path: StrPath) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _digest(facts: object) -> str:
    return hashlib.sha256(ascii(facts).encode()).hexdigest()[:32]
