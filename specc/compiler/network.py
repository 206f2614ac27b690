"""A built graph: the Keras model, and the spec's own view of it."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import keras

from specc.spec import InputSpec, LayerSpec, Shape


@dataclass(frozen=True)
class Step:
    """An input or a layer as the spec has it. A Lambda is one step, however many operations it became."""

    path: str  # `fire_2.left` inside a block
    kind: str  # `Input`, a layer class, `Lambda`, an application, `code.Name` or a shared model's name
    spec: LayerSpec | InputSpec
    sources: tuple[str, ...]  # the paths of the steps that feed it
    outputs: tuple[Any, ...]  # Keras tensors
    layers: tuple[keras.Layer, ...] = ()  # those that hold its weights; for a shared model, that model
    blocks: tuple[tuple[str, str], ...] = ()  # (path, block name) of each block around it, outermost first

    @property
    def shapes(self) -> tuple[Shape, ...]:
        """One for each output, with the batch axis."""
        return tuple(tuple(output.shape) for output in self.outputs)


@dataclass(frozen=True)
class Ports:
    """The Keras tensors that enter and leave a block, by the names that the block gives them."""

    inputs: Mapping[str, Any]
    outputs: Mapping[str, Any]


@dataclass(frozen=True)
class Network:
    """`model` takes one tensor or a list, and gives one tensor or a dict by `keras_name` of the outputs."""

    model: keras.Model
    inputs: Mapping[str, Any]  # Keras tensors by the spec's names, in its order
    outputs: Mapping[str, Any]
    steps: tuple[Step, ...] = ()
    shared: Mapping[str, Network] = field(default_factory=dict)  # every shared model, nested ones too
    blocks: Mapping[str, Ports] = field(default_factory=dict)  # each use of a block, by its path
    pretrained: tuple[Callable[[], None], ...] = ()  # each fetches and loads an application's weights
    traces: dict[Any, Any] = field(default_factory=dict, init=False, repr=False)  # kept by the training stage

    def all_steps(self) -> Iterator[Step]:
        """The model's steps, then each shared model's, once."""
        yield from self.steps
        for network in self.shared.values():
            yield from network.steps

    def pack_inputs(self, inputs: Mapping[str, Any]) -> Any:
        """Arrays or tensors by name, as `model` takes them."""
        ordered = [inputs[name] for name in self.inputs]
        return ordered[0] if len(ordered) == 1 else ordered

    def pack(
        self, inputs: Mapping[str, Any], targets: Mapping[str, Any], weights: Mapping[str, Any]
    ) -> tuple[Any, ...]:
        """One batch of tensors by name, as `train_step` and `test_step` take it."""
        # Keras wants a target for every loss, even one that reads none, and weights for all outputs or none.
        ones = keras.ops.ones(keras.ops.shape(next(iter(inputs.values())))[:1], dtype="float32")
        targets = {name: aligned(target, self.outputs[name]) for name, target in targets.items()}
        batch = (self.pack_inputs(inputs), self._pack_outputs(targets, ones))
        if not weights:
            return batch
        spread = {name: _spread(weights.get(name, ones), output) for name, output in self.outputs.items()}
        return (*batch, by_keras_name(spread))

    def unpack_outputs(self, result: Any) -> dict[str, Any]:
        """What `model` gave, by the spec's output names."""
        if len(self.outputs) == 1:
            return dict.fromkeys(self.outputs, result)
        return {name: result[keras_name(name)] for name in self.outputs}

    def _pack_outputs(self, values: Mapping[str, Any], default: Any) -> Any:
        return by_keras_name({name: values.get(name, default) for name in self.outputs})


def aligned(target: Any, output: Any) -> Any:
    """`(N,)` against `(N, 1)` would broadcast to `(N, N)`."""
    if len(target.shape) == len(output.shape) + 1 and target.shape[-1] == 1:
        return keras.ops.squeeze(target, -1)
    if len(target.shape) == len(output.shape) - 1 and output.shape[-1] == 1:
        return keras.ops.expand_dims(target, -1)
    return target


def _spread(weights: Any, output: Any) -> Any:
    """A row's weight holds for each of its positions. Keras would line `(N,)` up with a mask's last axis."""
    return weights[(..., *[None] * (len(output.shape) - 1 - len(weights.shape)))]


def by_keras_name(values: Mapping[str, Any]) -> Any:
    """One value for each output, in the structure of a model's outputs."""
    packed = {keras_name(name): value for name, value in values.items()}
    return packed if len(packed) > 1 else next(iter(packed.values()))


def model_of(inputs: Mapping[str, Any], outputs: Mapping[str, Any], name: str) -> keras.Model:
    listed = list(inputs.values())
    return keras.Model(
        listed if len(listed) > 1 else listed[0], by_keras_name(outputs), name=keras_name(name)
    )


def keras_name(name: str) -> str:
    """`name` in the letters that TensorFlow allows in a scope: `espèce` becomes `espece`."""
    plain = "".join(c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
    spelt = re.sub(r"[^\x00-\x7f]", lambda letter: f"u{ord(letter[0]):04x}", plain)
    return re.sub(r"^(?![A-Za-z0-9])", "x", re.sub(r"[^\w.-]", "_", spelt))
