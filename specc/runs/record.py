"""What run.json holds."""

import platform
import shutil
import subprocess
from dataclasses import dataclass, field
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path
from typing import Any

from specc import __version__

FORMAT = 1


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


@dataclass(frozen=True, kw_only=True)
class Record:
    format: int = FORMAT
    name: str
    status: str = "running"  # then `finished`, `interrupted` or `failed`
    error: str | None = None
    started: str = field(default_factory=now)
    ended: str | None = None
    epochs: int = 0  # finished when the run last ended; history.csv is ahead while it runs
    stopped_by: str | None = None  # what ended the last phase before its last epoch
    monitor: str = "loss"
    mode: str = "min"
    keep: str = "last"
    kept_epoch: int | None = None  # from 1
    parameters: int = 0
    plan: str | None = None
    threads: int = 0
    distribution: dict[str, Any] = field(default_factory=dict)
    versions: dict[str, str] = field(default_factory=dict)
    git_commit: str | None = None
    code: dict[str, str] = field(default_factory=dict)  # each --code file, from the run folder: its SHA-256
    data_fingerprint: dict[str, Any] = field(default_factory=dict)


def installed_versions() -> dict[str, str]:
    libraries = {name: metadata.version(name) for name in ("tensorflow", "keras", "numpy")}
    return {"specc": __version__, "python": platform.python_version(), **libraries}


def git_commit(folder: Path) -> str | None:
    """The commit checked out around `folder`, if any."""
    git = shutil.which("git")
    if git is None:
        return None
    answer = subprocess.run([git, "rev-parse", "HEAD"], cwd=folder, capture_output=True, text=True)
    return answer.stdout.strip() if answer.returncode == 0 else None
