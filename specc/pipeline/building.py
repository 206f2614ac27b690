"""From a spec to a checked, compiled network with its data."""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from specc import compiler  # isort: skip  (first, because it imports TensorFlow quietly)

import keras

from specc.checks import checked_network
from specc.compiler import Code, Network
from specc.compiler.weights import is_keras2_file
from specc.data import Dataset, facts_from, load_dataset, stand_in_facts
from specc.diagnostics import Collector, Diagnostic, SpeccError, announce, error
from specc.diagnostics.silencing import without_silenced
from specc.runs import Run, is_run
from specc.spec import DataFacts, Spec, bind, load

_ABSENT_DATA = ("data-not-fetched", "missing-file", "missing-code")


@dataclass(frozen=True)
class Job:
    spec: Spec  # bound
    code: Code
    dataset: Dataset  # None from `outline` and `check`, if the data were not read
    network: Network
    warnings: tuple[Diagnostic, ...]


def prepare(
    spec: Spec,
    code: Code,
    *,
    allocate: bool = True,
    fitted: Mapping[str, Any] | None = None,
    with_weights: bool = True,
    scope: Callable[[], AbstractContextManager[None]] = nullcontext,
) -> Job:
    """Ready to train, in its first phase. With `fitted`, a run's encoders are used as they are."""
    if not any(objective.loss for objective in spec.objectives.values()):
        raise error(
            "missing-loss", "a spec needs `loss` to train", spec.position, "add one, as in `loss: mse`"
        )
    dataset = dataset_of(spec, code, fitted)
    with scope():  # a cluster's, which the encoders' variables must stay out of
        job = check(spec, code, dataset.facts, dataset, allocate=allocate)
        if allocate:
            _make_ready(job, with_weights)
    return job


def build(
    path: str | os.PathLike[str], overrides: Sequence[str] = (), code: Sequence[str | Path] = ()
) -> keras.Model:
    """The Keras model of a spec or a run, with its weights loaded; compiled, if the spec has a loss."""
    spec, loaded = load(path, overrides), Code(code)
    if fitted := fitted_in_run(spec) or fitted_with_weights(spec):
        facts = facts_from(fitted)
    else:
        facts = dataset_of(spec, loaded).facts if spec.data else DataFacts()
    job = check(spec, loaded, facts, None, allocate=True)
    announce(job.warnings)
    if os.path.isdir(path):
        job = replace(job, spec=replace(job.spec, weights=Path(path), fresh=()))
    _make_ready(job)
    return job.network.model


def outline(spec: Spec, code: Code) -> Job:
    """The graph alone, without weights, and with stand-ins for the sizes of data that are not here."""
    notes: tuple[Diagnostic, ...] = ()
    if fitted := fitted_in_run(spec):
        facts = facts_from(fitted)
    elif spec.data is None:
        facts = DataFacts()
    else:
        try:
            facts = dataset_of(spec, code, fetch=False).facts
        except SpeccError as failure:
            first = failure.diagnostics[0]
            if first.code not in _ABSENT_DATA:
                raise
            message = f"sizes that come from the data are stand-ins: {first.message}"
            facts, notes = (
                stand_in_facts(spec),
                (Diagnostic("stand-ins", message, first.position, None, "note"),),
            )
    bound = bind(spec, facts)
    network = compiler.build_network(bound, code, allocate=False)
    compiler.apply_phase(network, bound, 0)
    return Job(bound, code, None, network, notes)  # type: ignore[arg-type]


def check(spec: Spec, code: Code, facts: DataFacts, dataset: Dataset | None, *, allocate: bool) -> Job:
    """Bind, build, and hold the result against every rule."""
    problems = Collector()
    problems.add(*spec.warnings, *(dataset.warnings if dataset else ()))
    bound = bind(spec, facts)
    network = checked_network(bound, code, dataset, allocate, problems)
    found = tuple(without_silenced(problems.diagnostics))
    if network is None or problems.failed:
        raise SpeccError(found)
    return Job(bound, code, dataset, network, found)  # type: ignore[arg-type]


def load_starting_weights(network: Network, spec: Spec) -> None:
    """The spec's `weights`, or else those of its pretrained applications."""
    if spec.weights is None:
        compiler.load_pretrained(network)
    elif is_keras2_file(spec.weights) and not spec.fresh:
        from specc.interop import load_hdf5_weights

        load_hdf5_weights(network.model, spec.weights)
    else:
        compiler.load_weights(network, spec.weights, spec.at("weights"), spec.fresh)


def dataset_of(
    spec: Spec, code: Code, fitted: Mapping[str, Any] | None = None, *, fetch: bool = True
) -> Dataset:
    """Weights from a run expect that run's statistics and vocabularies, where the encoders are the same."""
    if fitted := fitted or fitted_with_weights(spec):
        return load_dataset(spec, code, fitted, fetch=fetch)
    earlier = _run_with_same(spec, "inputs")
    return load_dataset(spec, code, fetch=fetch, inherited=earlier["inputs"] if earlier else {})


def fitted_with_weights(spec: Spec) -> dict[str, Any] | None:
    """All the encoders of the run under `weights`. A head that starts anew may have other classes."""
    return None if spec.fresh else _run_with_same(spec, "inputs", "targets")


def _run_with_same(spec: Spec, *sections: str) -> dict[str, Any] | None:
    if spec.data is None or spec.weights is None or not is_run(spec.weights):
        return None
    theirs = load(spec.weights).data
    same = theirs and all(getattr(theirs, section) == getattr(spec.data, section) for section in sections)
    return Run(spec.weights).fitted() if same else None


def fitted_in_run(spec: Spec) -> dict[str, Any] | None:
    folder = spec.path.parent
    return Run(folder).fitted() if spec.path.name == "spec.yaml" and is_run(folder) else None


def _make_ready(job: Job, with_weights: bool = True) -> None:
    if with_weights:
        load_starting_weights(job.network, job.spec)
    compiler.apply_phase(job.network, job.spec, 0)
    if any(objective.loss for objective in job.spec.objectives.values()):
        compiler.compile_network(job.network, job.spec, job.code)
