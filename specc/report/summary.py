"""A built network as plain data, from which the tables, the plots and the diff are made."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from specc.report.arguments import arguments_of, wiring_of
from specc.report.costs import Cost, Meter, bytes_of, total
from specc.spec import LayerSpec, Shape, Spec

if TYPE_CHECKING:
    from specc.compiler import Network, Step

# How many values an optimizer keeps for each trainable parameter. Adam and most others keep two.
_OPTIMIZER_STATE = {"SGD": 0, "Adafactor": 0, "RMSprop": 1, "Adagrad": 1, "Lion": 1}


@dataclass(frozen=True)
class Layer:
    """An input or a layer as the spec has it. Weights count at the first layer that uses them."""

    path: str
    kind: str
    arguments: Mapping[str, Any]
    sources: tuple[str, ...]
    shapes: tuple[Shape, ...]  # one for each output, with the batch axis
    parameters: int = 0
    trainable_parameters: int = 0
    flops: int | None = 0
    blocks: tuple[tuple[str, str], ...] = ()  # (path, block name) of each block around it, outermost first
    is_output: bool = False
    is_shared: bool = False  # a use of the shared model that `kind` names
    is_named: bool = True  # by the spec's author
    wiring: Any = None

    @property
    def is_input(self) -> bool:
        return self.kind == "Input"

    @property
    def name(self) -> str:
        """Within its block."""
        return self.path.removeprefix(f"{self.blocks[-1][0]}.") if self.blocks else self.path


@dataclass(frozen=True)
class SharedModel:
    layers: tuple[Layer, ...]
    parameters: int
    uses: int


@dataclass(frozen=True)
class Memory:
    """In bytes."""

    weights: int
    activations: int | None  # every layer's output for one example; None if a size is free
    training: int | None  # weights, gradients, the optimizer's state and one batch of activations


@dataclass(frozen=True)
class Summary:
    name: str
    inputs: Mapping[str, Shape]
    outputs: Mapping[str, Shape]
    layers: tuple[Layer, ...]
    shared: Mapping[str, SharedModel]
    parameters: int
    trainable_parameters: int
    memory: Memory
    batch_size: int

    @property
    def flops(self) -> int | None:
        return total(layer.flops for layer in self.layers)


def summarize(spec: Spec, network: Network) -> Summary:
    """Reads only shapes, so the network needs no allocated weights."""
    meter, model = Meter(), network.model
    layers = tuple(_layers(network, meter, network.shared))
    uses = Counter(step.kind for step in network.all_steps())
    shared = {
        name: SharedModel(
            tuple(_layers(part, Meter(), network.shared)), _count(part.model.weights), uses[name]
        )
        for name, part in network.shared.items()
    }
    return Summary(
        name=spec.name,
        inputs={name: tuple(tensor.shape) for name, tensor in network.inputs.items()},
        outputs={name: tuple(tensor.shape) for name, tensor in network.outputs.items()},
        layers=layers,
        shared=shared,
        parameters=_count(model.weights),
        trainable_parameters=_count(model.trainable_weights),
        memory=_memory(spec, model, meter.so_far),
        batch_size=spec.train.batch_size,
    )


def _layers(network: Network, meter: Meter, shared: Mapping[str, Any]) -> Iterator[Layer]:
    outputs = {id(tensor) for tensor in network.outputs.values()}
    counted: set[int] = set()
    for step in network.steps:
        weights = [weight for weight in _weights(step, "weights") if id(weight) not in counted]
        trainable = [weight for weight in _weights(step, "trainable_weights") if id(weight) not in counted]
        counted.update(map(id, weights))
        written = step.spec if isinstance(step.spec, LayerSpec) else None  # None for an input
        yield Layer(
            path=step.path,
            kind=step.kind,
            arguments=arguments_of(written) if written else {"dtype": step.outputs[0].dtype},
            sources=tuple(dict.fromkeys(step.sources)),
            shapes=step.shapes,
            parameters=_count(weights),
            trainable_parameters=_count(trainable),
            flops=meter.advance(step.outputs).flops,
            blocks=step.blocks,
            is_output=step.path in network.outputs or any(id(tensor) in outputs for tensor in step.outputs),
            is_shared=step.kind in shared,
            is_named=written is None or "name" in written.positions,
            wiring=wiring_of(written) if written else None,
        )


def _weights(step: Step, which: str) -> Iterable[Any]:
    return {id(weight): weight for layer in step.layers for weight in getattr(layer, which)}.values()


def _count(weights: Iterable[Any]) -> int:
    return sum(math.prod(weight.shape) for weight in weights)


def _memory(spec: Spec, model: Any, cost: Cost) -> Memory:
    weights, trainable = (
        sum(bytes_of(weight.shape, weight.dtype) for weight in some)
        for some in (model.weights, model.trainable_weights)
    )
    if cost.activations is None:
        return Memory(weights, None, None)
    state = max(
        (
            _OPTIMIZER_STATE.get(phase.optimizer.name, 2) + bool(phase.optimizer.arguments.get("momentum"))
            for phase in spec.train.phases
        ),
        default=2,
    )
    training = weights + (1 + state) * trainable + spec.train.batch_size * cost.activations
    return Memory(weights, cost.activations, training)
