"""A resolved spec: frozen plain data in which everything knows where it was written."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from specc.diagnostics import Diagnostic, Position

Shape = tuple[int | None, ...]


@dataclass(frozen=True)
class Placed:
    """A mapping in the spec, with the position of each of its keys."""

    position: Position = field(default=Position(""), kw_only=True, compare=False, repr=False)
    positions: Mapping[str, Position] = field(default_factory=dict, kw_only=True, compare=False, repr=False)

    def at(self, key: str) -> Position:
        """Where `key` is set, or else where its owner is."""
        return self.positions.get(key, self.position)


@dataclass(frozen=True)
class Kind(Placed):
    """Anything with arguments: a layer, an optimizer, a loss, a callback, a source or an encoder.

    `name` is the catalogue's (`MeanSquaredError` for `mse`), `code.Name`, or that of a block or shared model.
    `arguments` holds only what was written: a nested kind is a `Kind`, an expression an `Expression`, and a
    path to read an absolute `Path`.
    """

    name: str
    arguments: Mapping[str, Any] = field(default_factory=dict)

    @property
    def is_code(self) -> bool:
        return self.name.startswith("code.")


@dataclass(frozen=True)
class Reference:
    """A layer path, as in `from`, `outputs` and `freeze`: `enc`, `enc.1`, `base.conv5_*`."""

    path: str
    position: Position = field(default=Position(""), compare=False, repr=False)


Sources = Reference | tuple[Reference, ...] | Mapping[str, Reference | tuple[Reference, ...]]


@dataclass(frozen=True)
class InputSpec(Placed):
    name: str
    shape: Shape | None = None  # without the batch axis; None where the data or the caller decides
    dtype: str | None = None


@dataclass(frozen=True)
class LayerSpec(Placed):
    """One layer. `repeat` and `each` are already expanded, and every layer has a name."""

    name: str
    kind: Kind
    sources: Sources | None = None  # `from`, or the layer before; None for a Lambda that reads neither
    trainable: bool | None = None
    call: Mapping[str, Any] = field(default_factory=dict)
    body: Graph | None = None  # a block's layers, with its params filled in

    @property
    def incoming(self) -> tuple[Reference, ...]:
        """`sources`, as one flat sequence."""
        groups = self.sources.values() if isinstance(self.sources, Mapping) else [self.sources or ()]
        return tuple(each for group in groups for each in (group if isinstance(group, tuple) else [group]))

    @property
    def mentioned(self) -> tuple[Reference, ...]:
        """The earlier layers that a Lambda's expression names."""
        expression = self.kind.arguments.get("expr") if self.kind.name == "Lambda" else None
        own = {"x", *self.kind.arguments.get("weights", ())} if expression else ()
        names = expression.names.items() if expression else ()
        return tuple(Reference(name, position) for name, position in names if name not in own)


@dataclass(frozen=True)
class Graph(Placed):
    inputs: tuple[InputSpec, ...]
    layers: tuple[LayerSpec, ...]
    outputs: tuple[Reference, ...]  # an output's name is its path

    def walk(self) -> Iterator[LayerSpec]:
        """Every layer, those inside blocks too."""
        for layer in self.layers:
            yield layer
            if layer.body:
                yield from layer.body.walk()


@dataclass(frozen=True)
class Objective:
    """What one output is trained and scored on."""

    loss: Kind | None = None  # `Kind("minimize")` for an output without a target
    weight: float = 1.0
    metrics: tuple[Kind, ...] = ()  # `Kind("accuracy")` stands for the accuracy that fits the loss

    @property
    def needs_target(self) -> bool:
        return self.loss is not None and self.loss.name != "minimize"


@dataclass(frozen=True)
class SplitSpec(Placed):
    validation: float = 0.0
    test: float = 0.0
    by: str | None = None
    ordered: bool = False


@dataclass(frozen=True)
class DataSpec(Placed):
    source: Kind | None = None
    train: Kind | None = None
    validation: Kind | None = None
    test: Kind | None = None
    split: SplitSpec | None = None
    # By the names written under `data`. A list is `Kind("columns", {"fields": [...]})`, and a bare field
    # name is `Kind("field", {"field": name})`, for which the data stage picks the encoder.
    inputs: Mapping[str, Kind] = field(default_factory=dict)
    targets: Mapping[str, Kind] = field(default_factory=dict)
    pairs: Kind | None = None
    triplets: Kind | None = None
    windows: Kind | None = None
    weight: str | None = None


@dataclass(frozen=True)
class Phase(Placed):
    epochs: int
    optimizer: Kind
    freeze: tuple[Reference, ...] = ()
    unfreeze: tuple[Reference, ...] = ()


@dataclass(frozen=True)
class TrainSpec(Placed):
    phases: tuple[Phase, ...] = ()  # a spec without `phases` has one, made of `epochs` and `optimizer`
    batch_size: int = 32
    shuffle: bool = True
    steps_per_epoch: int | None = None
    class_weight: str | Mapping[Any, Any] | None = None  # `balanced`, by class, or either by output
    monitor: str | None = None
    mode: str | None = None
    keep: str | None = None
    precision: str = "float32"
    plan: str = "auto"
    distribute: str = "auto"

    @property
    def epochs(self) -> int:
        return sum(phase.epochs for phase in self.phases)


@dataclass(frozen=True)
class TensorFacts:
    shape: Shape  # without the batch axis
    dtype: str = "float32"


@dataclass(frozen=True)
class DataFacts:
    """What only the data can tell the model."""

    inputs: Mapping[str, TensorFacts] = field(default_factory=dict)  # by the model's input names
    sizes: Mapping[str, int] = field(default_factory=dict)  # `species.classes`, `words.tokens`, `steps`


@dataclass(frozen=True)
class Spec(Placed):
    """Until `bind` has given it the data's facts, a `$data` value in it is a `Pending`."""

    name: str
    path: Path
    model: Graph
    description: str = ""
    seed: int = 0
    params: Mapping[str, Any] = field(default_factory=dict)
    data: DataSpec | None = None
    shared: Mapping[str, Graph] = field(default_factory=dict)
    weights: Path | None = None
    fresh: tuple[Reference, ...] = ()  # layers that do not start from `weights`
    objectives: Mapping[str, Objective] = field(default_factory=dict)  # one for each output, in their order
    callbacks: tuple[Kind, ...] = ()
    train: TrainSpec = TrainSpec()
    export: tuple[str, ...] = ()
    sweep: Mapping[str, Any] | None = None
    facts: DataFacts | None = None
    warnings: tuple[Diagnostic, ...] = ()
    tree: Any = field(
        default=None, compare=False, repr=False
    )  # the merged text, which `bind` and `dump` read

    def all_layers(self) -> Iterator[LayerSpec]:
        """Those of the model and of each shared model, inside blocks too."""
        for graph in (self.model, *self.shared.values()):
            yield from graph.walk()
