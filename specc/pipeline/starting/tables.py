"""A starter spec for a table."""

import re
import textwrap
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from specc.data.fields import find_name
from specc.data.profiling import Profile, profile_table
from specc.data.sources.arrays import ARCHIVES, is_array
from specc.data.sources.cells import GAPS
from specc.data.sources.paths import missing, shown, suffix
from specc.diagnostics import Diagnostic, Position, error, listing, suggest
from specc.pipeline.starting.drafts import WORDS, Draft, comment, ending, flow, path_from, split_for
from specc.spec import Kind

_MOST_NUMBERED_CLASSES = 10  # whole numbers with more values than this are a quantity
_MOST_CATEGORIES = 1000
_LAYERS = """\
    - Dense: {units: 64, activation: relu}
    - Dropout: 0.1
    - Dense: {units: 64, activation: relu}"""


def draft_for_table(path: Path, wanted: str | None, options: Mapping[str, Any], home: Path) -> Draft:
    place = Position(shown(path))
    if not path.is_file():
        raise missing(path, None)
    if suffix(path) in ARCHIVES or is_array(path):
        help = f"run `specc init` by itself, and make its source `{{arrays: {path.name}}}`"
        raise error("table-format", "`init` starts from a table or a folder, not from arrays", place, help)
    grid, profiles = profile_table(path, Kind("table", options), wanted)
    target = _target(profiles, wanted, place)
    reasons = {p.name: reason for p in profiles if p is not target and (reason := _reason_to_leave(p))}
    used = [p for p in profiles if p is not target and p.name not in reasons]
    texts = [p for p in profiles if reasons.get(p.name) == "free text"]
    if not used and not texts:
        found = "; ".join(f"'{name}' is {reason}" for name, reason in reasons.items()) or "it has no others"
        raise error("empty-data", f"no column is left to predict '{target.name}' from: {found}", place)
    # A few flags beside a review or a message say less than its words do, but only the user knows that.
    text = None if used else max(texts, key=lambda p: sum(map(len, p.counts)))
    reasons.pop(text.name if text else "", None)
    left_out = [f"left out '{name}': it is {reason}" for name, reason in reasons.items()]
    classes = not target.numeric or (target.whole and len(target.counts) <= _MOST_NUMBERED_CLASSES)
    output = _output_name(target.name)
    table = _table(path_from(home, path), options, grid.header, [target, *used])
    rows = target.rows - target.gaps
    lines = [
        comment(f"Predicts '{target.name}' from {path.name}, which has {target.rows:,} rows."),
        "data:",
        f"  source: {flow({'table': table})}",
        "  inputs:",
        *(comment(remark[0].upper() + remark[1:], 4) for remark in left_out),
        *(_words(text) if text else _columns(used)),
        "  targets:",
        *_target_lines(target, output, classes),
        *split_for(rows),
        "\nmodel:\n  layers:",
        WORDS if text else _LAYERS,
        ending(output, classes, rows, 0.001 if rows > 1000 else 0.003),
    ]
    notes = [Diagnostic("left-out", remark, severity="note") for remark in left_out]
    return Draft("\n".join(lines), [*grid.notes, *notes])


def _target(profiles: Sequence[Profile], wanted: str | None, place: Position) -> Profile:
    names = [profile.name for profile in profiles]
    if wanted is None:
        help = f"add `--target COLUMN`; the columns are: {listing(names, 40)}"
        raise error("missing-key", "which column is to be predicted?", place, help)
    if (name := find_name(wanted, names)) is None:
        help = f"{suggest(wanted, names, 'its columns')} (without a header, they are `column1` and so on)"
        raise error("unknown-field", f"the table has no column '{wanted}'", place, help)
    target = profiles[names.index(name)]
    if target.mixed:
        message = f"'{name}' mixes numbers with {listing(sorted(target.markers), 3)}"
        raise error("not-a-number", message, place, "write plain numbers in it")
    if len(target.counts) < 2 or (not target.numeric and (target.is_id or target.is_text)):
        message = f"'{name}' has {len(target.counts):,} different values in {target.rows:,} rows"
        raise error(
            "bad-target", message, place, "a target is a number, or one of several classes that recur"
        )
    return target


def _reason_to_leave(column: Profile) -> str | None:
    if column.mixed:
        return f"a mix of numbers and text such as '{min(column.markers)[:20]}'"
    if len(column.counts) + (column.gaps > 0 and not column.numeric) < 2:
        return "the same in every row" if column.counts else "empty"
    for reason, holds in (("a date", column.is_date), ("free text", column.is_text), ("an id", column.is_id)):
        if holds:
            return reason
    return (
        "a category with too many values"
        if not column.numeric and len(column.counts) > _MOST_CATEGORIES
        else None
    )


def _output_name(column: str) -> str:
    name = re.sub(r"\W+", "_", column, flags=re.ASCII).strip("_")
    return name if flow(name) == name and name not in ("features", "words", "steps", "x") else "target"


def _table(path: str, options: Mapping[str, Any], header: bool, used: Sequence[Profile]) -> Any:
    settings = dict(options) | ({} if header else {"header": False})
    if markers := {marker for column in used for marker in column.markers}:
        settings["missing"] = sorted(markers) + sorted(GAPS - {""})
    return {"path": path, **settings} if settings else path


def _columns(used: Sequence[Profile]) -> list[str]:
    names = [flow(column.name) for column in used]
    # The marks hold each name together while the list is wrapped.
    listed = textwrap.wrap(
        " ".join(f"{name},".replace(" ", "\0") for name in names)[:-1],
        100,
        break_long_words=False,
        break_on_hyphens=False,
    )
    wrapped = "\n      ".join(listed).replace("\0", " ")
    heading = comment("Numbers are standardised, categories one-hot encoded and gaps filled.", 4)
    return [heading, f"    features: [{wrapped}]"]


def _words(text: Profile) -> list[str]:
    return [f"    words: {flow({'text': {'field': text.name, 'tokens': 10_000, 'mode': 'multi_hot'}})}"]


def _target_lines(target: Profile, output: str, classes: bool) -> list[str]:
    settings = ({} if classes else {"standardize": True}) | ({"drop_gaps": True} if target.gaps else {})
    encoder = {
        "class" if classes else "number": {"field": target.name, **settings} if settings else target.name
    }
    if not classes:
        remark = "Loss and metrics are in standard deviations; predictions are in the column's own unit."
    else:
        remark = (
            f"{len(target.counts):,} classes."
            + " For a quantity, use `number`, one unit and `mse`." * target.numeric
        )
    return [comment(remark, 4), f"    {output}: {flow(encoder)}"]
