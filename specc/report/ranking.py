"""Runs side by side: the best first, with the settings in which they differ."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from specc.diagnostics import Diagnostic, Position, SpeccError, error, suggest
from specc.report.settings import dotted, setting_at, settings_of
from specc.report.spelling import shortened, value_text
from specc.report.tables import Table
from specc.runs import Record, Run, changes, shown
from specc.spec import load

_PREFIXES = {"validation": "val_", "test": "test_", "train": ""}
_FALLS = re.compile(r"loss|error|entropy|hinge|divergence|poisson|log_?cosh|false_|(^|_)r?m[as][lp]?e$")
_MOST_SCORES, _MOST_SETTINGS, _WIDEST_SETTING = 6, 8, 32


@dataclass(frozen=True)
class Entry:
    run: Run
    record: Record
    status: str
    epochs: int
    metrics: dict[str, dict[str, Any]]  # as in metrics.json
    settings: dict[str, Any]

    @property
    def scores(self) -> dict[str, float]:
        """As `val_loss` and `test_accuracy`."""
        return {
            _PREFIXES.get(split, f"{split}_") + name: score
            for split, scores in self.metrics.items()
            for name, score in scores.items()
            if isinstance(score, int | float)
        }


@dataclass(frozen=True)
class Ranking:
    by: str
    entries: list[Entry]  # the best first, and those without the score last
    differing: list[tuple[str | int, ...]]  # paths of settings


def read_entries(runs: Iterable[Run]) -> tuple[list[Entry], list[Diagnostic]]:
    """A damaged run gives a warning, and does not hide the others."""
    entries, warnings = [], []
    for run in runs:
        try:
            record, status, settings = run.record(), run.status(), settings_of(load(run.folder))
            epochs = record.epochs if status == "finished" else len(run.history())
            entries.append(Entry(run, record, status, epochs, run.metrics(), settings))
        except SpeccError as failure:
            message = f"this run is left out: {failure.diagnostics[0].message}"
            warnings.append(Diagnostic("damaged-run", message, Position(str(run.folder)), None, "warning"))
    return entries, warnings


def rank(entries: Sequence[Entry], by: str | None, mode: str | None, together: bool) -> list[Ranking]:
    """One ranking for each spec's name, since scores on different tasks do not compare."""
    known = list({name: None for entry in entries for name in entry.scores})
    if by and by not in known:
        if f"val_{by}" not in known:
            raise error(
                "unknown-score", f"no run has the score `{by}`", None, suggest(by, known, "the scores")
            )
        by = f"val_{by}"
    groups: dict[str, list[Entry]] = {}
    for entry in entries:
        groups.setdefault("" if together else entry.record.name, []).append(entry)
    return [_ranking(group, by, mode) for group in groups.values()]


def as_text(rankings: Sequence[Ranking]) -> str:
    return "\n\n".join(map(_table, rankings))


def as_json(rankings: Sequence[Ranking]) -> str:
    rows = [
        {
            "run": str(entry.run.folder),
            "name": entry.record.name,
            "rank": place if ranking.by in entry.scores else None,
            "by": ranking.by,
            "score": entry.scores.get(ranking.by),
            "status": entry.status,
            "started": entry.record.started,
            "epochs": entry.epochs,
            "kept_epoch": entry.record.kept_epoch,
            "parameters": entry.record.parameters,
            "metrics": entry.metrics,
            "settings": {dotted(path): setting_at(entry.settings, path) for path in ranking.differing},
        }
        for ranking in rankings
        for place, entry in enumerate(ranking.entries, start=1)
    ]
    return json.dumps(rows, indent=2)


def _ranking(entries: Sequence[Entry], by: str | None, mode: str | None) -> Ranking:
    if by is None:
        monitors = Counter(entry.record.monitor for entry in entries if entry.record.monitor in entry.scores)
        fallback = next((name for entry in entries for name in entry.scores), entries[0].record.monitor)
        by = monitors.most_common(1)[0][0] if monitors else fallback
    metric = _without_split(by)
    declared = (entry.record.mode for entry in entries if _without_split(entry.record.monitor) == metric)
    sign = 1 if (mode or next(declared, "min" if _FALLS.search(metric) else "max")) == "min" else -1
    order = sorted(entries, key=lambda entry: (by not in entry.scores, sign * entry.scores.get(by, 0)))
    paths = {
        change.path: None for entry in entries for change in changes(entries[0].settings, entry.settings)
    }
    # Where runs differ in a whole setting, its column shows the parts too.
    outermost = [path for path in paths if not any(path[:end] in paths for end in range(1, len(path)))]
    return Ranking(by, order, [path for path in outermost if path != ("description",)])


def _without_split(score: str) -> str:
    return re.sub("^(val|test)_", "", score)


def _table(ranking: Ranking) -> str:
    names = [*{ranking.by: None} | {name: None for entry in ranking.entries for name in entry.scores}]
    names, paths = names[:_MOST_SCORES], ranking.differing[:_MOST_SETTINGS]
    rows = [
        [
            str(place) if ranking.by in entry.scores else "",
            str(entry.run.folder),
            entry.status,
            str(entry.epochs),
            f"{entry.record.parameters:,}",
            *(shown(entry.scores[name]) if name in entry.scores else "" for name in names),
            *(_cell(setting_at(entry.settings, path)) for path in paths),
        ]
        for place, entry in enumerate(ranking.entries, start=1)
    ]
    header = ["rank", "run", "status", "epochs", "parameters", *names, *map(dotted, paths)]
    text = Table(header, rows, numeric=[0, *range(3, 5 + len(names))]).text()
    if hidden := len(ranking.differing) - len(paths):
        text += f"\n(and {hidden} more that differ: see `--format json`, or `specc diff`)"
    return text


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.4g}"
    return "-" if value is None else shortened(value_text(value), _WIDEST_SETTING)
