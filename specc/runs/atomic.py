"""Files that appear whole or not at all."""

import json
import math
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

PARTIAL = ".partial-"


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a place to write a file or a folder, and move that to `path` if the block ends well."""
    path.parent.mkdir(parents=True, exist_ok=True)
    # The draft has the final name, because Keras picks a format by the suffix.
    with TemporaryDirectory(prefix=PARTIAL, dir=path.parent, ignore_cleanup_errors=True) as scratch:
        draft = Path(scratch, path.name)
        yield draft
        for file in draft.rglob("*") if draft.is_dir() else [draft]:
            _flush_to_disk(file)
        if draft.is_dir() and path.is_dir():
            path.rename(Path(scratch, f"{path.name}.old"))  # a rename cannot replace a full folder
        draft.replace(path)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8", newline="")


def write_json(path: Path, value: Any) -> None:
    write_text(path, json.dumps(without_nan(value), indent=2, ensure_ascii=False) + "\n")


def append_text(path: Path, text: str) -> None:
    """Add to a file in one system call, and leave it as it was if the disk takes only a part."""
    remaining = text.encode("utf-8")
    with path.open("ab", buffering=0) as file:
        size = file.tell()
        try:
            while remaining:
                remaining = remaining[file.write(remaining) :]
        except OSError:
            file.truncate(size)
            raise


def remove_drafts(folder: Path) -> None:
    """Delete what a killed process left half written."""
    for scratch in list(folder.rglob(f"{PARTIAL}*")):
        shutil.rmtree(scratch, ignore_errors=True)


def _flush_to_disk(path: Path) -> None:
    if path.is_file():
        with path.open("r+b") as file:
            os.fsync(file.fileno())


def without_nan(value: Any) -> Any:
    """`value` with null for NaN and infinity, which JSON does not have."""
    if isinstance(value, dict):
        return {key: without_nan(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [without_nan(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
