"""Checkpoint files: one zip of arrays and JSON each, so that damage is noticed and nothing is unpickled."""

import json
import re
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from specc.diagnostics import Diagnostic, Position
from specc.runs import Run, replacing

KEPT_FILES = 2  # the newest, and one to fall back on
_NAME = re.compile(r"epoch-(\d+)(?:-batch-(\d+))?\.npz")


@dataclass(frozen=True, eq=False, kw_only=True)
class Checkpoint:
    """A run after `epoch` whole epochs and `batch` batches of the next."""

    epoch: int
    batch: int
    seconds: float  # spent on those batches
    phase: int
    phase_start: int  # the epochs before this phase
    stopped: bool  # a callback has ended the phase
    plan: str
    variables: list[np.ndarray]
    kept: list[np.ndarray]  # the model's weights that the run would keep if it ended here
    kept_epoch: int
    best: float | None  # the monitored value of `kept`; None where they are just the latest weights
    callbacks: list[dict[str, Any]]
    history: list[dict[str, Any]]


def save(run: Run, checkpoint: Checkpoint) -> None:
    place = (checkpoint.epoch, checkpoint.batch)
    batch = f"-batch-{checkpoint.batch:06}" if checkpoint.batch else ""
    arrays: dict[str, Any] = {}
    state = json.dumps(_encoded(vars(checkpoint), arrays))
    with replacing(run.checkpoints / f"epoch-{checkpoint.epoch:04}{batch}.npz") as draft:
        np.savez(draft, state=np.frombuffer(state.encode(), np.uint8), **arrays)
    files = _newest_first(run)
    kept = [found for found in files if found <= place][:KEPT_FILES]  # a later one was found damaged
    for found, path in files.items():
        if found not in kept:
            path.unlink()


def latest(run: Run) -> tuple[Checkpoint | None, list[Diagnostic]]:
    """The newest checkpoint that can be read, and a warning for each newer one that cannot."""
    warnings: list[Diagnostic] = []
    for path in _newest_first(run).values():
        try:
            return _read(path), warnings
        except (
            zipfile.BadZipFile,
            OSError,
            EOFError,
            ValueError,
            LookupError,
            TypeError,
            RuntimeError,
        ) as cause:
            message = f"this checkpoint is damaged ({cause}); falling back to the one before"
            warnings.append(Diagnostic("damaged-checkpoint", message, Position(str(path)), None, "warning"))
    return None, warnings


def storable(value: Any) -> bool:
    """Whether a checkpoint can hold `value`."""
    if type(value) in (list, tuple):
        return all(map(storable, value))
    if type(value) is dict:
        return all(isinstance(key, str | int) and storable(item) for key, item in value.items())
    if isinstance(value, np.ndarray | np.generic):
        return not value.dtype.hasobject
    return value is None or isinstance(value, bool | int | float | str)


def _newest_first(run: Run) -> dict[tuple[int, int], Path]:
    names = filter(None, (_NAME.fullmatch(path.name) for path in run.checkpoints.glob("epoch-*.npz")))
    files = {(int(name[1]), int(name[2] or 0)): run.checkpoints / name[0] for name in names}
    return dict(sorted(files.items(), reverse=True))


def _read(path: Path) -> Checkpoint:
    with zipfile.ZipFile(path) as archive:
        if broken := archive.testzip():
            raise zipfile.BadZipFile(f"the checksum of {broken} is wrong")
    with np.load(path, allow_pickle=False) as file:
        arrays = dict(file)
    return Checkpoint(**_decoded(json.loads(arrays["state"].tobytes()), arrays))


def _encoded(value: Any, arrays: dict[str, Any]) -> Any:
    """`value` as JSON, with its arrays moved to `arrays`. An array that appears twice is stored once."""
    if isinstance(value, np.ndarray | np.generic):
        name = f"array_{id(value)}"
        # NumPy's files have no bfloat16, and float32 holds every such value exactly.
        arrays[name] = value.astype(np.float32) if value.dtype.kind == "V" else value
        return {"array" if isinstance(value, np.ndarray) else "scalar": name}
    if isinstance(value, dict):
        return {"items": [[_encoded(key, arrays), _encoded(item, arrays)] for key, item in value.items()]}
    if isinstance(value, tuple):
        return {"tuple": _encoded(list(value), arrays)}
    return [_encoded(item, arrays) for item in value] if isinstance(value, list) else value


def _decoded(value: Any, arrays: dict[str, np.ndarray]) -> Any:
    match value:
        case {"array": name}:
            return arrays[name]
        case {"scalar": name}:
            return arrays[name][()]
        case {"items": items}:
            return {_decoded(key, arrays): _decoded(item, arrays) for key, item in items}
        case {"tuple": items}:
            return tuple(_decoded(items, arrays))
        case list():
            return [_decoded(item, arrays) for item in value]
    return value
