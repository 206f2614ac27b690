"""What each phase would train, and on which batches."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from specc.compiler import Network, apply_phase
from specc.compiler.freezing import trainability_kept
from specc.compiler.layers import is_stateful
from specc.diagnostics import Diagnostic, SpeccError, warning
from specc.spec import LayerSpec, Spec

if TYPE_CHECKING:
    from specc.data import Dataset


def check(spec: Spec, network: Network, dataset: Dataset | None) -> list[Diagnostic]:
    if not any(objective.loss for objective in spec.objectives.values()):
        return []
    with trainability_kept(network.model):
        return [*_frozen(spec, network), *_stateful(spec, network, dataset)]


def _frozen(spec: Spec, network: Network) -> Iterator[Diagnostic]:
    for index, phase in enumerate(spec.train.phases):
        try:
            apply_phase(network, spec, index)
        except SpeccError as failure:
            yield from failure.diagnostics
            continue
        if not network.model.trainable_weights:
            position = phase.at("freeze") if phase.freeze else spec.model.position
            advice = (
                "unfreeze a layer" if network.model.weights else "add a layer with weights, such as `Dense`"
            )
            yield Diagnostic("nothing-to-train", "the model has no trainable weights", position, advice)


def _stateful(spec: Spec, network: Network, dataset: Dataset | None) -> Iterator[Diagnostic]:
    kinds = [step.spec.kind for step in network.all_steps() if isinstance(step.spec, LayerSpec)]
    position = next((kind.at("stateful") for kind in kinds if is_stateful(kind)), None)
    size = spec.train.batch_size
    splits = (
        [split for split in (dataset.train, dataset.validation, dataset.test) if split] if dataset else []
    )
    if position and (rows := next((split.rows for split in splits if split.rows % size), None)):
        message = (
            f"a stateful layer takes whole batches, but {rows:,} rows do not divide into batches of {size}"
        )
        yield Diagnostic(
            "stateful", message, position, "change `batch_size`, or use `windows` and no `stateful`"
        )
    elif position and spec.train.shuffle:
        message = "a stateful layer carries its state from batch to batch, but the rows are shuffled"
        yield warning("stateful", message, position, "set `shuffle: false` under `train`")
