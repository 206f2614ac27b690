"""A trained network from a run folder, or from a spec that brings its weights."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from specc import catalogue
from specc.diagnostics import Diagnostic, Position, announce, error
from specc.runs import Run, open_run
from specc.spec import DataFacts, Spec, bind, load

if TYPE_CHECKING:
    from specc.compiler import Code, Network


@dataclass(frozen=True)
class Trained:
    spec: Spec  # bound
    network: Network  # with the kept weights; compiled if the spec has a loss
    fitted: dict[str, Any] | None  # what data.json holds; None for a spec without `data`
    code: Code
    run: Run | None


def open_trained(path: Path, code: Sequence[Path] = (), overrides: Sequence[str] = ()) -> Trained:
    """A run needs none of its data files. One that has not finished gives its last checkpoint's weights."""
    run = open_run(path) if path.is_dir() else None
    spec = load(path, overrides)
    if run is None and spec.weights is None and not _is_pretrained(spec):
        advice = f"give the run folder that `specc train {path}` makes, or add `weights: PATH` to the spec"
        raise error("no-weights", "this spec has no trained weights", Position(str(path)), advice)

    from specc.compiler import Code, build_network, compile_network
    from specc.data import facts_from
    from specc.pipeline.building import dataset_of, fitted_with_weights, load_starting_weights

    loaded = Code(code)
    fitted = run.fitted() if run else fitted_with_weights(spec)
    if fitted is None and spec.data:
        fitted = dataset_of(spec, loaded).fitted
    spec = bind(spec, facts_from(fitted) if fitted else DataFacts())
    network = build_network(spec, loaded)
    if run:
        _load_kept(network, run)
    else:
        load_starting_weights(network, spec)
    if any(objective.loss for objective in spec.objectives.values()):
        compile_network(network, spec, loaded)
    return Trained(spec, network, fitted, loaded, run)


def _load_kept(network: Network, run: Run) -> None:
    from specc.compiler import load_weights
    from specc.training import checkpoints
    from specc.training.checkpointing import restore_weights

    status = run.status()
    saved, remarks = (None, []) if status == "finished" else checkpoints.latest(run)
    position = Position(str(run.folder))
    if saved:
        message = f"this run is {status}: using the weights of epoch {saved.kept_epoch}, from a checkpoint"
        announce([*remarks, Diagnostic("unfinished-run", message, position, None, "warning")])
        restore_weights(network.model, saved.kept)
    elif run.model.exists():
        load_weights(network, run.model)
    else:
        advice = f"`specc train --resume {run.folder}` carries it on"
        raise error("no-weights", f"this run is {status}, and has no {run.model.name}", position, advice)


def _is_pretrained(spec: Spec) -> bool:
    kinds = [layer.kind for graph in (spec.model, *spec.shared.values()) for layer in graph.walk()]
    applications = [kind for kind in kinds if catalogue.lookup("application", kind.name)]
    return any(kind.arguments.get("weights", "imagenet") for kind in applications)
