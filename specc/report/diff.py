"""What changed between two specs or runs, for a reviewer."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from specc.diagnostics import printable
from specc.report.alignment import align
from specc.report.settings import as_written, dotted, setting_at, settings_of
from specc.report.spelling import amount, shapes_text, value_text
from specc.report.summary import Layer, Summary
from specc.report.tables import Table, code_span
from specc.runs import Run, changes, shown
from specc.spec import Spec

_GRAPH = ("model", "blocks", "shared")  # compared as layers
# The resolved record of each section, which is equal where only the spelling changed: `adam`, `{Adam: {}}`.
_MEANINGS = {
    **dict.fromkeys(("loss", "loss_weights", "metrics"), "objectives"),
    **dict.fromkeys(("optimizer", "train"), "train"),
    "callbacks": "callbacks",
    "data": "data",
}


@dataclass(frozen=True)
class Side:
    label: str
    spec: Spec
    summary: Summary
    run: Run | None = None


def compare(before: Side, after: Side) -> dict[str, Table]:
    """By heading. Only the sections in which something changed."""
    layers = list(_layer_rows(before.summary.layers, after.summary.layers))
    for name in {**before.summary.shared, **after.summary.shared}:
        old, new = (it.layers if (it := side.summary.shared.get(name)) else () for side in (before, after))
        layers += _layer_rows(old, new, f"{name}.")
    sections = {
        "Settings": Table(["Setting", "Before", "After"], list(_setting_rows(before, after))),
        "Layers": Table(["", "Layer", "Kind", "Output", "Parameters", "Change"], layers, numeric=(0, 4)),
        "Totals": Table(["", "Before", "After", "Change"], list(_total_rows(before, after)), (1, 2, 3)),
        "Scores": Table(["", "Before", "After", "Change"], list(_score_rows(before, after)), (1, 2, 3)),
    }
    return {heading: table for heading, table in sections.items() if table.rows}


def as_text(before: Side, after: Side) -> str:
    parts = [f"{heading}\n{table.text()}" for heading, table in compare(before, after).items()]
    return "\n\n".join([printable(f"{before.label} -> {after.label}"), *(parts or ["No differences."])])


def as_markdown(before: Side, after: Side) -> str:
    parts = [f"**{heading}**\n\n{table.markdown()}" for heading, table in compare(before, after).items()]
    title = f"### {code_span(before.label)} -> {code_span(after.label)}"
    return "\n\n".join([title, *(parts or ["No differences."])])


def _setting_rows(before: Side, after: Side) -> Iterator[list[str]]:
    written = [as_written(side.spec) for side in (before, after)]
    for change in changes(settings_of(before.spec), settings_of(after.spec)):
        meaning = _MEANINGS.get(str(change.path[0]))
        respelt = meaning and getattr(before.spec, meaning) == getattr(after.spec, meaning)
        # A copy in another folder has another default name, and its relative paths lead elsewhere.
        moved = setting_at(written[0], change.path) == setting_at(written[1], change.path)
        if not (change.path[0] in _GRAPH or respelt or moved):
            yield [dotted(change.path), _setting(change.before), _setting(change.after)]
    outputs = [value_text(list(side.summary.outputs)) for side in (before, after)]
    if outputs[0] != outputs[1] and any("outputs" in side.spec.model.positions for side in (before, after)):
        yield ["model.outputs", *outputs]
    if before.run and after.run:
        old, new = before.run.record().data_fingerprint, after.run.record().data_fingerprint
        for split in (split for split in old if split in new and old[split] != new[split]):
            rows = [f"{it[split].get('rows', 0):,} rows" for it in (old, new)]
            yield [f"({split} data)", rows[0], rows[1] + ", with other values" * (rows[0] == rows[1])]


def _setting(value: Any) -> str:
    return "not set" if value is None else "on" if value == {} else value_text(value)


def _layer_rows(before: Sequence[Layer], after: Sequence[Layer], prefix: str = "") -> Iterator[list[str]]:
    pairs = align(before, after)
    renamed = {old.path: new.path for old, new in pairs if old and new}
    above = [{b.path: a.path for a, b in zip(side, side[1:], strict=False)} for side in (before, after)]
    for old, new in pairs:
        if old and new:
            chained = old.sources == (above[0].get(old.path),) and new.sources == (above[1].get(new.path),)
            rewired = not chained and tuple(map(renamed.get, old.sources)) != new.sources
            notes = list(_changes_in(old, new, rewired))
            cells = [_shift(a, b) for a, b in zip(_cells(old), _cells(new), strict=True)]
            if notes or _cells(old) != _cells(new):
                yield ["~", prefix + new.path, *cells, "; ".join(notes)]
        elif layer := old or new:
            arguments = "; ".join(f"{key}: {value_text(value)}" for key, value in layer.arguments.items())
            yield ["-" if old else "+", prefix + layer.path, *_cells(layer), arguments]


def _cells(layer: Layer) -> list[str]:
    return [layer.kind, shapes_text(layer.shapes), f"{layer.parameters:,}"]


def _changes_in(old: Layer, new: Layer, rewired: bool) -> Iterator[str]:
    if old.name != new.name and (old.is_named or new.is_named):
        yield f"name: {old.name} -> {new.name}"
    for change in changes(dict(old.arguments), dict(new.arguments)):
        values = [
            "default" if value is None else value_text(value) for value in (change.before, change.after)
        ]
        yield f"{dotted(change.path)}: {_shift(*values)}"
    if old.wiring and new.wiring and old.wiring != new.wiring:
        yield f"from: {value_text(old.wiring)} -> {value_text(new.wiring)}"
    elif rewired:
        yield f"from: {', '.join(old.sources)} -> {', '.join(new.sources)}"
    if old.is_output != new.is_output:
        yield "now an output" if new.is_output else "no longer an output"


def _shift(before: str, after: str) -> str:
    return after if before == after else f"{before} -> {after}"


def _total_rows(before: Side, after: Side) -> Iterator[list[str]]:
    old, new = before.summary, after.summary
    counts = {"parameters": (old.parameters, new.parameters)}
    if (trainable := (old.trainable_parameters, new.trainable_parameters)) != counts["parameters"]:
        counts["trainable parameters"] = trainable
    for what, (a, b) in counts.items():
        if a != b:
            yield [what, f"{a:,}", f"{b:,}", f"{b - a:+,}"]
    if old.flops and new.flops and old.flops != new.flops:
        yield ["FLOPs", amount(old.flops), amount(new.flops), f"{new.flops / old.flops - 1:+.1%}"]


def _score_rows(before: Side, after: Side) -> Iterator[list[str]]:
    if not (before.run and after.run):
        return
    later = after.run.metrics()
    for split, scores in before.run.metrics().items():
        for name, old in scores.items():
            new = later.get(split, {}).get(name)
            if isinstance(old, int | float) and isinstance(new, int | float) and old != new:
                yield [f"{split} {name}", shown(old), shown(new), f"{new - old:+.4g}"]
