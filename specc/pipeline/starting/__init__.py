"""A first spec for a table or a folder, which trains as it stands."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from specc.diagnostics import Diagnostic, Position, error
from specc.pipeline.starting.drafts import EXAMPLE, Draft
from specc.pipeline.starting.folders import draft_for_folder
from specc.pipeline.starting.tables import draft_for_table
from specc.runs import write_text


def start(
    data: Path | None, target: str | None, options: Mapping[str, Any], out: Path | None, force: bool
) -> tuple[Path, list[Diagnostic]]:
    """Where the spec was written, and what was left out of it. `options` are the table's."""
    stem = Path(os.path.abspath(data)).name.lstrip(".").partition(".")[0] if data else "spec"
    out = out or Path(f"{stem}.yaml")
    if out.suffix.lower() not in (".yaml", ".yml"):
        raise error(
            "output-format", "the spec is written as YAML", Position(str(out)), "end its name in .yaml"
        )
    if out.exists() and not force:
        raise error(
            "exists", "this exists already", Position(str(out)), "give another `-o`, or add `--force`"
        )
    draft = _draft(data, target, options, out.parent)
    write_text(out, draft.text)
    return out, draft.notes


def _draft(data: Path | None, target: str | None, options: Mapping[str, Any], home: Path) -> Draft:
    if data and not data.is_dir():
        return draft_for_table(data, target, options, home)
    if target or options:
        message = f"`--{'target' if target else next(iter(options))}` is for a table"
        raise error("unused-option", message, None, "in a folder, the sub-folders are the classes")
    return draft_for_folder(data, home) if data else Draft(EXAMPLE)
