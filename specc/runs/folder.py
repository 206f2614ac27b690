"""A run folder: where its files are, and how to read them."""

import csv
import json
import os
from collections.abc import Iterator
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path
from typing import Any

from specc.diagnostics import Position, SpeccError, error
from specc.runs.atomic import write_json
from specc.runs.locks import is_held
from specc.runs.record import FORMAT, Record

RECORD = "run.json"
OWN_FILES = (
    "spec.yaml", RECORD, "data.json", "history.csv", "metrics.json", "checkpoints/settings.json",
    "model.keras", "model.yaml", "weights.h5", "model.json", "model.onnx", "model.tflite", "saved_model",
    "report.html", "error.log", ".lock", ".reserve",
)  # fmt: skip


@dataclass(frozen=True)
class Run:
    folder: Path

    @property
    def spec(self) -> Path:
        return self.folder / "spec.yaml"

    @property
    def model(self) -> Path:
        return self.folder / "model.keras"

    @property
    def report(self) -> Path:
        return self.folder / "report.html"

    @property
    def checkpoints(self) -> Path:
        return self.folder / "checkpoints"

    @property
    def record_file(self) -> Path:
        return self.folder / RECORD

    @property
    def fitted_file(self) -> Path:
        return self.folder / "data.json"

    @property
    def history_file(self) -> Path:
        return self.folder / "history.csv"

    @property
    def metrics_file(self) -> Path:
        return self.folder / "metrics.json"

    @property
    def settings_file(self) -> Path:
        """The settings that the checkpoints were made with, whatever has since been done to spec.yaml."""
        return self.checkpoints / "settings.json"

    @property
    def error_file(self) -> Path:
        return self.folder / "error.log"

    @property
    def lock_file(self) -> Path:
        return self.folder / ".lock"

    def record(self) -> Record:
        found = read_json(self.record_file)
        version = found.get("format")
        if not isinstance(version, int) or "name" not in found:
            raise damaged(self.record_file, "it has no `format` or no `name`")
        if version > FORMAT:
            message = f"this run is in format {version}, and this specc reads up to format {FORMAT}"
            raise error("run-format", message, Position(str(self.record_file)), "upgrade specc")
        return Record(**{field.name: found[field.name] for field in fields(Record) if field.name in found})

    def write_record(self, record: Record) -> None:
        write_json(self.record_file, asdict(record))

    def update(self, **changed: Any) -> None:
        self.write_record(replace(self.record(), **changed))

    def status(self) -> str:
        """The recorded status, or `killed` for a run whose process ended without a chance to record one."""
        held = is_held(self.lock_file)  # first, since a writer records its end before it lets go
        status = self.record().status
        return "killed" if status == "running" and not held else status

    def fitted(self) -> dict[str, Any]:
        return read_json(self.fitted_file)

    def metrics(self) -> dict[str, dict[str, Any]]:
        """By split; empty until the run has finished."""
        return read_json(self.metrics_file) if self.metrics_file.exists() else {}

    def history(self) -> list[dict[str, Any]]:
        """One row for each finished epoch, without its empty cells."""
        if not self.history_file.exists():
            return []
        try:
            with self.history_file.open(encoding="utf-8-sig", newline="") as file:
                rows = list(csv.DictReader(file))
            return [{key: json.loads(cell) for key, cell in row.items() if cell} for row in rows]
        except (ValueError, TypeError, csv.Error) as failure:
            raise damaged(self.history_file, "it is no longer a table of numbers") from failure


def is_run(path: Path) -> bool:
    return (path / RECORD).is_file()


def open_run(path: Path) -> Run:
    if not is_run(path):
        inside = [str(child) for child in sorted(path.glob("*")) if is_run(child)]
        advice = f"did you mean `{inside[-1]}`?" if inside else "`specc runs` lists the runs there are"
        problem = f"it has no {RECORD}" if path.exists() else "it does not exist"
        raise error("not-a-run", f"this is not a run folder: {problem}", Position(str(path)), advice)
    run = Run(path)
    run.record()  # refuses a format that this version cannot read
    return run


def find_runs(root: Path) -> Iterator[Run]:
    """The runs at or under `root`, in the order of their names."""
    for folder, children, files in os.walk(root):
        children[:] = [] if RECORD in files else sorted(children)
        if RECORD in files:
            yield Run(Path(folder))


def read_json(path: Path) -> dict[str, Any]:
    try:
        found = json.loads(path.read_bytes())
    except FileNotFoundError as failure:
        raise damaged(path, "it is missing") from failure
    except (ValueError, RecursionError) as failure:
        raise damaged(path, f"it is not JSON ({failure})") from failure
    if not isinstance(found, dict):
        raise damaged(path, "it is not a JSON object")
    return found


def damaged(path: Path, reason: str) -> SpeccError:
    advice = "put back the file that specc wrote, or train again from the run's spec.yaml"
    return error("damaged-run", f"cannot read {path.name}: {reason}", Position(str(path)), advice)
