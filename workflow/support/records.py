"""For each file in a folder of results, the settings, code and inputs that made it."""

import json
import sys
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import complexcell
from complexcell.files import digest_files, save_text

ROOTS = {"complexcell": Path(complexcell.__file__).parent, "workflow": Path(__file__).parents[1]}


def project_code() -> dict[str, str]:
    """The digest of every source file, by a name that holds wherever the project lies."""
    return {
        f"{name}/{path.relative_to(root)}": digest_files([path])
        for name, root in ROOTS.items()
        for pattern in ("*.py", "*.cu")
        for path in root.rglob(pattern)
    }


def loaded_code() -> set[str]:
    """Whatever this process has run, it has imported first. So nothing can be left out."""
    files = (vars(module).get("__file__") for module in sys.modules.copy().values() if module)
    paths = {Path(file) for file in files if isinstance(file, str)}
    paths |= {kernel for folder in {p.parent for p in paths} for kernel in folder.glob("*.cu")}
    return {
        f"{name}/{path.relative_to(root)}"
        for name, root in ROOTS.items()
        for path in paths
        if path.is_relative_to(root)
    }


@dataclass(frozen=True)
class Records:
    """They lie inside the folder and name files relative to it, so they stay true in a copy."""

    folder: Path
    code: dict[str, str] = field(default_factory=project_code)  # as it was when the work began

    def save(self, outputs: Iterable[str], origin: dict[str, Any], inputs: Iterable[str]) -> None:
        used = (loaded_code() | {f"workflow/scripts/{origin['script']}"}) & self.code.keys()
        facts = self._facts(origin, inputs) | {"code": {n: self.code[n] for n in sorted(used)}}
        for output in map(Path, outputs):
            record = facts | {"digest": digest_files([output])}
            save_text(self._path(output), json.dumps(record, indent=2))

    def is_stale(self, output: str, origin: dict[str, Any], inputs: Iterable[str]) -> bool:
        """Whether it was made in another way, or an unknown one. A deleted file can be current."""
        record, exists = self._read(Path(output)), Path(output).exists()
        if not record:
            return exists
        digest = digest_files([Path(output)]) if exists else record.get("digest")
        code = {name: self.code.get(name) for name in record.get("code", ())}
        return record != self._facts(origin, inputs) | {"code": code, "digest": digest}

    def has_record(self, path: Path) -> bool:
        """Whether `path` is one of this folder's results, however it is spelled."""
        path, root = path.resolve(), self.folder.resolve()
        return path.is_relative_to(root) and bool(self._read(self.folder / path.relative_to(root)))

    def _facts(self, origin: dict[str, Any], inputs: Iterable[str]) -> dict[str, Any]:
        facts = origin | {"inputs": [self._identify(Path(path)) for path in inputs]}
        return json.loads(json.dumps(facts, default=str))

    def _identify(self, path: Path) -> str:
        if path.is_relative_to(self.folder) and (record := self._read(path)):
            return f"{path.relative_to(self.folder)} {record.get('digest')}"
        return f"{path.name} {digest_files([path]) if path.is_file() else None}"

    def _read(self, path: Path) -> dict[str, Any]:
        try:
            return dict(json.loads(self._path(path).read_bytes()))
        except OSError, TypeError, ValueError:
            return {}

    def _path(self, path: Path) -> Path:
        return self.folder / f"provenance/files/{path.relative_to(self.folder)}.json"
