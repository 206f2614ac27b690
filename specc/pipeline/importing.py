"""A Keras model file as a spec, with its weights beside it."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from specc.compiler import Code, Network, build_network
from specc.compiler.environment import weights_allocated
from specc.diagnostics import Diagnostic, Position, SpeccError, error
from specc.interop.building import Twin, build, missing_parts
from specc.interop.files import ModelFile, located, open_model_file
from specc.interop.graphs import Graph, Input, walk
from specc.interop.importing.drafting import draft
from specc.interop.importing.marks import marked_yaml
from specc.interop.importing.specs import facts_of, spec_settings
from specc.interop.importing.transfer import transfer
from specc.interop.reading import read
from specc.interop.weights import load_weights
from specc.pipeline.exporting import check_free
from specc.runs import replacing, write_text
from specc.spec import DataFacts, bind, loads, to_yaml


@dataclass(frozen=True)
class Imported:
    text: str
    files: tuple[Path, ...]
    notes: tuple[Diagnostic, ...]


def import_model(
    source: Path,
    target: Path | None,
    *,
    weights: Path | None = None,
    code: Sequence[Path] = (),
    keep_names: bool = False,
    force: bool = False,
) -> Imported:
    """Without `target` nothing is written, and the spec has no weights."""
    if weights and not target:
        raise error("no-output", "the weights go beside the spec, which has no file", help="add `-o SPEC`")
    with located(source):
        file = open_model_file(source)
        if target:
            weights = weights or (source if file.has_weights else None)
            for path in (target, _beside(target)) if weights else (target,):
                check_free(path, [source, weights or source], force)
        imported = _convert(file, weights, target or Path("spec.yaml"), Code(code), keep_names)
    if target:
        write_text(target, imported.text)
    notes = tuple(replace(note, position=note.position or Position(str(source))) for note in imported.notes)
    return replace(imported, files=(target, *imported.files) if target else (), notes=notes)


def _convert(file: ModelFile, weights: Path | None, path: Path, code: Code, keep_names: bool) -> Imported:
    """Writes the weights, if the spec can be built as it is."""
    reading = read(file.document)
    twin, faults = _twin(reading.graph, code, allocate=weights is not None)
    if twin and weights:
        load_weights(twin, weights, reading.version)
    # Weights that cannot be converted now are matched later, by the layers' names.
    made = draft(reading.graph, facts_of(twin) if twin else {}, keep_names or bool(weights and not twin))
    settings, left_out = spec_settings(reading.graph, made, file.training)
    text, marks = marked_yaml(settings, str(path))
    network, problems = _network(text, path, code, allocate=weights is not None) if twin else (None, [])
    notes = (*faults, *reading.notes, *left_out, *(() if network else marks or problems))
    if weights is None:
        return Imported(text, (), notes)
    if twin and network:
        transfer(twin, made, network)
        weights = _beside(path)
        with replacing(weights) as scratch:
            network.model.save_weights(scratch)
    text += to_yaml({"weights": _relative(weights, path)})
    return Imported(text, (weights,) if network else (), notes)


def _beside(spec: Path) -> Path:
    return spec.with_name(f"{spec.stem}.weights.h5")


def _twin(graph: Graph, code: Code, allocate: bool) -> tuple[Twin | None, list[Diagnostic]]:
    """The file's own model, unless it lacks code or a shape, or has a fault to be mended in the spec."""
    shapeless = any(isinstance(node, Input) and node.shape is None for node in graph.nodes.values())
    if shapeless or any(missing_parts(graph, code.objects)):
        return None, []
    stateful = any(getattr(layer, "arguments", {}).get("stateful") for layer in walk(graph))
    try:
        with weights_allocated(allocate or stateful):
            return build(graph, code.objects), []
    except SpeccError as failure:
        return None, [
            replace(found, help="mend it in the spec", severity="warning") for found in failure.diagnostics
        ]


def _network(text: str, path: Path, code: Code, allocate: bool) -> tuple[Network | None, list[Diagnostic]]:
    try:
        return build_network(bind(loads(text, path), DataFacts()), code, allocate), []
    except SpeccError as failure:
        return None, [replace(found, severity="warning") for found in failure.diagnostics]


def _relative(file: Path, spec: Path) -> str:
    text = Path(os.path.relpath(file.resolve(), spec.parent.resolve())).as_posix()
    return f"./{text}" if text.startswith(("$", "~")) else text
