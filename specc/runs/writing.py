"""Becoming the one process that writes a run folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from specc.diagnostics import Position, error
from specc.runs.atomic import PARTIAL, remove_drafts
from specc.runs.folder import Run, is_run
from specc.runs.locks import locking

ROOT = Path("runs")
_PATIENCE = 1.0  # seconds; a reader holds the lock for an instant, to learn whether the run is alive


def numbered_folder(name: str, prefix: str = "") -> Path:
    """A new, empty `runs/NAME/NNN`, which no other process is given."""
    parent = ROOT / name
    parent.mkdir(parents=True, exist_ok=True)
    names = (child.name.removeprefix(prefix) for child in parent.glob(f"{prefix}*"))
    highest = max((int(name) for name in names if name.isdecimal()), default=0)
    for number in count(highest + 1):
        folder = parent / f"{prefix}{number:03}"
        try:
            folder.mkdir()
            break
        except FileExistsError:
            continue
    return folder


def check_vacant(folder: Path) -> None:
    """Refuse a folder in which a new run would overwrite anything."""
    position = Position(str(folder))
    if is_run(folder):
        advice = f"carry on with `specc train --resume {folder}`, or choose another --out"
        raise error("folder-in-use", "this folder already holds a run", position, advice)
    if folder.exists() and (not folder.is_dir() or _has_strangers(Run(folder))):
        advice = "give --out a new or an empty folder"
        raise error("folder-in-use", "a run needs an empty folder, and this is not one", position, advice)


@contextmanager
def writing(run: Run) -> Iterator[Run]:
    """Keep every other process from writing `run` until the block ends."""
    run.folder.mkdir(parents=True, exist_ok=True)
    with locking(run.lock_file, _PATIENCE) as acquired:
        if not acquired:
            advice = "wait for it to end, or stop it; then resume the run"
            raise error(
                "run-locked", "another process is writing this run", Position(str(run.folder)), advice
            )
        remove_drafts(run.folder)
        yield run


def _has_strangers(run: Run) -> bool:
    """A start that was killed before it wrote run.json leaves only files of its own, beside its lock."""
    own = {run.lock_file, run.spec, run.fitted_file, run.checkpoints} if run.lock_file.exists() else set()
    found = {path for path in run.folder.iterdir() if not path.name.startswith(PARTIAL)} - own
    return any(path.name != "lost+found" for path in found) or any(run.checkpoints.glob("epoch-*"))
