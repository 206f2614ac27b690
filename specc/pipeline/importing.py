"""A Keras model file as a spec, with its weights beside it."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from specc.compiler import Code, Network, build_network
from specc.compiler.environment import weights_allocated
from specc.diagnostics import Diagnostic, Position, SpeccError, error
from specc.interop.building import Twin, build, missing_parts
from specc.interop.files import located, open_model_file
from specc.interop.graphs import Graph, Input, walk
from specc.interop.importing.drafting import draft
from specc.interop.importing.marks import marked_yaml
from specc.interop.importing.specs import facts_of, spec_settings
from specc.interop.importing.transfer import transfer
from specc.interop.reading import read
from specc.interop.weights import load_weights
from specc.runs import replacing, write_text
from specc.spec import DataFacts, bind, loads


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
    with located(source):
        file = open_model_file(source)
        reading = read(file.document)
        graph, loaded = reading.graph, Code(code)
        if weights and not target:
            raise error(
                "no-output", "the weights go beside the spec, which has no file", help="add `-o SPEC`"
            )
        weights = weights or (source if file.has_weights and target else None)
        path = target or Path("spec.yaml")
        converted = path.with_name(f"{path.stem}.weights.h5")
        for written in ([target] if target else []) + ([converted] if weights else []):
            _check_free(written, [source, weights or source], force)

        twin, notes = _twin(graph, loaded, weights is not None)
        if twin and weights:
            load_weights(twin, weights, reading.version)
        # Weights that cannot be converted now are matched later, by the layers' names.
        made = draft(graph, facts_of(twin) if twin else {}, keep_names or bool(weights and not twin))
        settings, left_out = spec_settings(graph, made, file.training)
        text, marks = marked_yaml(settings, str(path))
        network, problems = _network(text, path, loaded, bool(twin and weights)) if twin else (None, [])
        notes += [*reading.notes, *left_out, *([] if network else marks), *([] if marks else problems)]
        if weights and twin and network:
            transfer(twin, made, network)
            with replacing(converted) as scratch:
                network.model.save_weights(scratch)
        if weights:
            settings["weights"] = _relative(converted if network else weights, path)
            text, _ = marked_yaml(settings, str(path))
    if target:
        write_text(target, text)
    files = [*([target] if target else []), *([converted] if weights and network else [])]
    placed = (replace(note, position=note.position or Position(str(source))) for note in notes)
    return Imported(text, tuple(files), tuple(placed))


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


def _check_free(path: Path, sources: list[Path], force: bool) -> None:
    place = Position(str(path))
    if path.exists() and any(map(path.samefile, sources)):
        raise error("exists", "the import would replace what it is made from", place, "give another `-o`")
    if path.exists() and not (force and path.is_file()):
        raise error(
            "exists", "this exists already", place, "give another `-o`, or add `--force` to replace it"
        )
