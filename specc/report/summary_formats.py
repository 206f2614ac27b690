"""A summary as text, Markdown and JSON."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

from specc.diagnostics import printable
from specc.report.arguments import brief
from specc.report.spelling import amount, counted, shapes_text, shortened
from specc.report.summary import Layer, SharedModel, Summary
from specc.report.tables import Table, code_span
from specc.runs import aligned

_LONGEST_SETTINGS = 120
_INDENT = "  "


def as_text(summary: Summary) -> str:
    parts = [printable(summary.name), layer_table(summary.layers).text()]
    for name, model in summary.shared.items():
        parts += [f"{printable(name)}: {sharing(model)}", layer_table(model.layers).text()]
    return "\n\n".join([*parts, aligned(totals(summary))])


def as_markdown(summary: Summary) -> str:
    parts = [f"### {code_span(summary.name)}", layer_table(summary.layers, indented=False).markdown()]
    for name, model in summary.shared.items():
        parts += [
            f"{code_span(name)}: {sharing(model)}",
            layer_table(model.layers, indented=False).markdown(),
        ]
    return "\n\n".join([*parts, "\n".join(f"- {what}: {text}" for what, text in totals(summary))])


def as_json(summary: Summary) -> str:
    shared = {
        name: {"parameters": model.parameters, "uses": model.uses, "layers": _records(model.layers)}
        for name, model in summary.shared.items()
    }
    document = {
        "name": summary.name,
        "parameters": summary.parameters,
        "trainable_parameters": summary.trainable_parameters,
        "flops": summary.flops,
        "memory": asdict(summary.memory),
        "inputs": summary.inputs,
        "outputs": summary.outputs,
        "layers": _records(summary.layers),
        "shared": shared,
    }
    return json.dumps(document, indent=2)


def sharing(model: SharedModel) -> str:
    uses = {1: "once", 2: "twice"}.get(model.uses, f"{model.uses} times")
    return f"shared, used {uses}, {counted(model.parameters, 'parameter')}"


def totals(summary: Summary) -> list[tuple[str, str]]:
    parameters, memory = f"{summary.parameters:,}", f"{amount(summary.memory.weights, 'B')} of weights"
    if fixed := summary.parameters - summary.trainable_parameters:
        parameters += f" ({summary.trainable_parameters:,} trainable, {fixed:,} not)"
    if summary.memory.activations is not None and summary.memory.training is not None:
        memory += f", {amount(summary.memory.activations, 'B')} of activations an example"
        memory += (
            f"; about {amount(summary.memory.training, 'B')} to train in batches of {summary.batch_size}"
        )
    known = sum(layer.flops or 0 for layer in summary.layers)
    flops = f"{amount(known)} an example, forward"
    if summary.flops is None:
        unknown = "the layers marked ? have a free size or custom code"
        flops = f"at least {flops}; {unknown}" if known else f"unknown: {unknown}"
    return [("Parameters", parameters), ("Memory", memory), ("FLOPs", flops)]


def layer_table(layers: Sequence[Layer], indented: bool = True) -> Table:
    """`From` is filled in only where a layer does not take the one above it."""
    header = ["Layer", "Kind", "Output", "Parameters", "FLOPs", "From", "Settings"]
    rows = list(_rows(layers, indented))
    kept = [column for column in range(len(header)) if column < 5 or any(row[column] for row in rows)]
    return Table([header[c] for c in kept], [[row[c] for c in kept] for row in rows], numeric=(3, 4))


def _rows(layers: Sequence[Layer], indented: bool) -> Iterator[list[str]]:
    previous = None
    for layer in layers:
        for depth, (path, block) in enumerate(layer.blocks):
            if previous is None or (path, block) not in previous.blocks:
                name = _INDENT * depth + path.rpartition(".")[2] if indented else path
                yield [name, f"{block} (block)", "", "", "", "", ""]
        reused = layer.is_shared and not layer.parameters
        follows = previous is not None and layer.sources == (previous.path,)
        here = f"{layer.blocks[-1][0]}." if layer.blocks and indented else ""
        yield [
            _INDENT * len(layer.blocks) + layer.name if indented else layer.path,
            layer.kind,
            shapes_text(layer.shapes),
            "shared" if reused else f"{layer.parameters:,}" if layer.parameters else "",
            "?" if layer.flops is None else amount(layer.flops) if layer.flops else "",
            "" if follows else ", ".join(source.removeprefix(here) for source in layer.sources),
            shortened(settings_text(layer), _LONGEST_SETTINGS),
        ]
        previous = layer


def settings_text(layer: Layer) -> str:
    frozen = "frozen" if layer.parameters and not layer.trainable_parameters else ""
    return ", ".join(filter(None, [brief(layer.kind, layer.arguments), frozen]))


def _records(layers: Sequence[Layer]) -> list[dict[str, Any]]:
    return [
        {
            "name": layer.path,
            "kind": layer.kind,
            "arguments": layer.arguments,
            "from": layer.sources,
            "shape": layer.shapes[0] if len(layer.shapes) == 1 else layer.shapes,
            "parameters": layer.parameters,
            "trainable_parameters": layer.trainable_parameters,
            "flops": layer.flops,
            "block": layer.blocks[-1][0] if layer.blocks else None,
        }
        for layer in layers
        if not layer.is_input
    ]
