"""The packages, commit and hardware behind a run."""

import hashlib
import json
import os
import platform
import shutil
import subprocess
from datetime import UTC, datetime
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

from complexcell.files import StrPath, load_arrays, save_text

_CHECKOUT = Path(__file__).parents[2]


def save_provenance(path: StrPath, **facts: Any) -> None:
    """Write `facts` as JSON, with the code, packages and hardware of this process."""
    packages = {package.name: package.version for package in distributions()}
    record = facts | {
        "time": datetime.now(UTC).isoformat(timespec="seconds"),
        "commit": _commit(),
        "python": platform.python_version(),
        "hardware": _hardware(),
        "packages": dict(sorted(packages.items(), key=str)),
    }
    save_text(path, json.dumps(record, indent=2, ensure_ascii=False))


def checksums(path: StrPath) -> dict[str, str]:
    """The SHA-256 of each array in an NPZ file."""
    return {name: hashlib.sha256(a.tobytes()).hexdigest() for name, a in load_arrays(path).items()}


def _commit() -> str | None:
    if (_CHECKOUT / ".git").exists():
        return _ask("git", "-C", _CHECKOUT, "describe", "--always", "--dirty", "--abbrev=40")
    for package in distributions(name="complexcell"):  # pip notes the commit of a git URL
        origin = json.loads(package.read_text("direct_url.json") or "{}")
        return origin.get("vcs_info", {}).get("commit_id")
    return None


def _hardware() -> dict[str, Any]:
    facts = dict(line.split(":", 1) for line in (_ask("lscpu") or "").splitlines() if ":" in line)
    return {
        "system": platform.platform(),
        "cpu": facts.get("Model name", platform.processor()).strip(),
        "n_cpus": os.cpu_count(),
        "gpus": _ask("nvidia-smi", "--list-gpus"),
    }


def _ask(program: str, *arguments: StrPath) -> str | None:
    if not shutil.which(program):
        return None
    answer = subprocess.run([program, *arguments], capture_output=True, text=True)
    return answer.stdout.strip() if answer.returncode == 0 else None
