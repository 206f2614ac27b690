"""The front end from start to finish: read, merge, check, resolve."""

import os
from collections.abc import Sequence
from pathlib import Path

from specc.diagnostics import Collector, Position, SpeccError, error
from specc.spec.conformance import conform
from specc.spec.merging import override, read_with_bases
from specc.spec.nodes import Node
from specc.spec.reading import read_text
from specc.spec.records import DataFacts, Spec
from specc.spec.resolving import resolve


def load(path: str | os.PathLike[str], overrides: Sequence[str] = ()) -> Spec:
    """The spec in a file or a run folder. `overrides` are `--set` strings, such as `train.epochs=3`."""
    path = Path(path)
    if path.is_dir():
        if not (path / "spec.yaml").exists():
            advice = "give a spec file, or a run such as runs/NAME/001"
            raise error(
                "missing-file", "this folder is not a run: it has no spec.yaml", Position(str(path)), advice
            )
        path /= "spec.yaml"
    return loads(read_text(path), path, overrides)


def loads(text: str, path: str | os.PathLike[str], overrides: Sequence[str] = ()) -> Spec:
    """The spec that `text` would be in a file at `path`."""
    problems = Collector()
    with problems.catching():
        tree = read_with_bases(text, Path(path), problems)
        for setting in overrides:
            tree = override(tree, setting, problems)
        _refuse_keras_file(tree)
        return resolve(conform(tree, problems), Path(path), None, problems)
    raise SpeccError(problems.diagnostics)


def bind(spec: Spec, facts: DataFacts) -> Spec:
    """The spec with each `$data` size filled in and checked."""
    return resolve(spec.tree.tree, spec.path, facts, Collector())


def _refuse_keras_file(tree: Node) -> None:
    if found := tree.get("class_name"):
        advice = "`specc import FILE -o spec.yaml` turns it into a spec"
        raise error("not-a-spec", "this is a model file that Keras wrote", found.key_place, advice)
