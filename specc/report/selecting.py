"""The runs that a command line names."""

from collections.abc import Sequence
from pathlib import Path

from specc.runs import Run, find_runs, open_run


def runs_in(folders: Sequence[Path]) -> list[Run]:
    """Each folder is a run or holds some. A run that is named twice comes once."""
    found: dict[Path, Run] = {}
    for folder in folders:
        for run in list(find_runs(folder)) or [open_run(folder)]:  # which says why there is none
            found.setdefault(run.folder.resolve(), run)
    return list(found.values())
