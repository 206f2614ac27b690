"""One layer of a spec, made and called: a layer of Keras's, an application, a Lambda or the user's own."""

import inspect
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import keras
from keras.src.backend import compute_output_spec
from keras.src.layers.preprocessing.image_preprocessing.base_image_preprocessing_layer import (
    BaseImagePreprocessingLayer,
)
from keras.src.saving.serialization_lib import SerializableDict

from specc.catalogue import lookup
from specc.compiler.applications import build_application
from specc.compiler.calls import call_layer
from specc.compiler.code import Code
from specc.compiler.environment import weights_allocated
from specc.compiler.kinds import instantiate
from specc.compiler.lambdas import Lowering
from specc.compiler.masks import hide_mask, mask_of
from specc.compiler.network import Network, keras_name
from specc.compiler.parts import matching
from specc.diagnostics import error, first_sentence, suggest
from specc.spec import Kind, LayerSpec


@dataclass(frozen=True)
class Made:
    outputs: tuple[Any, ...]
    layers: tuple[keras.Layer, ...]
    names: tuple[str, ...] = ()  # of the outputs, where they have any
    taps: Mapping[str, Any] = field(default_factory=dict)  # layers inside an application that are read


class LayerMaker:
    def __init__(self, code: Code, allocate: bool) -> None:
        self.code, self._allocate = code, allocate
        self.pretrained: list[Callable[[], None]] = []

    def make(self, spec: LayerSpec, path: str, given: Any, wanted: Collection[str], is_output: bool) -> Made:
        """`wanted` holds every path that the graph refers to."""
        if not self._allocate:  # a stateful layer would read its state while it is built
            spec = replace(spec, kind=_stateless(spec.kind))
        with weights_allocated(self._allocate):
            if lookup("application", spec.kind.name):
                return self._application(spec, path, given, wanted)
            layer = self._layer(spec, keras_name(path), given, is_output)
            if isinstance(layer, BaseImagePreprocessingLayer) and isinstance(given, keras.KerasTensor):
                _try_on_images(layer, given)
            outputs = tuple(keras.tree.flatten(call_layer(layer, spec, given)))
            if isinstance(layer, keras.layers.RandomCrop):  # which outside training does not crop at all
                centre = keras.layers.CenterCrop(layer.height, layer.width, name=f"{layer.name}.centre")
                outputs = (centre(*outputs),)
        for output in outputs:
            if any(size is not None and size <= 0 for size in output.shape):
                raise ValueError(f"nothing would be left: the result has the shape {tuple(output.shape)}")
        return Made(outputs, (layer,))

    def make_lambda(self, spec: LayerSpec, path: str, given: Any, names: Mapping[str, Any]) -> Made:
        if spec.call or isinstance(given, Mapping):
            advice = "name earlier layers in the expression itself"
            raise error(
                "unknown-key",
                "a Lambda has no call arguments",
                spec.at("call" if spec.call else "from"),
                advice,
            )
        reads_x = "x" in spec.kind.arguments["expr"].names
        if spec.sources and not reads_x and not {each.path for each in spec.incoming} <= set(names):
            advice = "write `x` in the expression for what comes in, or remove `from`"
            raise error(
                "unused-layer", "the expression does not read what `from` names", spec.at("from"), advice
            )
        lowering = Lowering(spec.kind, keras_name(path), self.code, self._allocate)
        with weights_allocated(self._allocate):
            outputs = lowering({"x": given, **names} if reads_x else names)
        return Made(tuple(keras.tree.flatten(outputs)), tuple(lowering.layers))

    def call_shared(self, spec: LayerSpec, shared: Network, tensors: list[Any]) -> Made:
        _require_only_training(spec)
        given = shared.pack_inputs(dict(zip(shared.inputs, tensors, strict=True)))
        with weights_allocated(self._allocate):
            outputs = shared.unpack_outputs(shared.model(given, **spec.call))
        for name, output in outputs.items():
            if (mask := mask_of(shared.outputs[name])) is not None:
                hide_mask(output, output.shape[: len(mask.shape)])
        return Made(tuple(outputs.values()), (shared.model,), tuple(outputs))

    def call_on_steps(self, spec: LayerSpec, path: str, shared: Network, given: Any) -> Made:
        layer = keras.layers.TimeDistributed(shared.model, name=keras_name(path))
        with weights_allocated(self._allocate):
            return Made(tuple(keras.tree.flatten(call_layer(layer, spec, given))), (layer,))

    def _layer(self, spec: LayerSpec, name: str, given: Any, is_output: bool) -> keras.Layer:
        kind = spec.kind
        if not kind.is_code:
            full_precision = is_output and keras.config.dtype_policy().name.startswith("mixed")
            return instantiate(
                "layer", kind, self.code, name=name, **{"dtype": "float32"} if full_precision else {}
            )
        found = self.code.find(kind)
        if not inspect.isclass(found) and not _binds(found, kind.arguments):
            # A function of tensors, as in Keras's functional API.
            inputs = keras.tree.map_structure(
                lambda x: keras.Input(batch_shape=x.shape, dtype=x.dtype), given
            )
            return keras.Model(inputs, found(inputs, **kind.arguments), name=name)
        layer = instantiate("layer", kind, self.code)
        if not isinstance(layer, keras.Layer):
            advice = "subclass `keras.Layer` or `keras.Model`, or write a function from tensors to tensors"
            raise error("wrong-value", f"`{kind.name}` does not make a layer", kind.position, advice)
        layer.name = name
        if inspect.isclass(found):  # Keras notes the arguments of a layer by itself, but not those of a model
            layer._auto_config = SerializableDict(**kind.arguments)
        _require_config(layer, kind)
        return layer

    def _application(self, spec: LayerSpec, path: str, given: Any, wanted: Collection[str]) -> Made:
        _require_only_training(spec)
        if not isinstance(given, keras.KerasTensor):
            raise ValueError("it takes one image")
        application = build_application(spec.kind, tuple(given.shape[1:]), self.code)
        inner = [layer.name for layer in application.whole.layers]
        taps: dict[str, None] = {}
        for pattern in sorted(
            each.removeprefix(f"{path}.") for each in wanted if each.startswith(f"{path}.")
        ):
            if not (found := matching(pattern, inner)):
                message = f"`{spec.kind.name}` has no layer `{pattern}`"
                raise error("unknown-name", message, spec.position, suggest(pattern, inner, "its layers"))
            taps |= dict.fromkeys(found)
        own = [None] if path in wanted or not taps else []
        model = application.with_outputs([*own, *taps], keras_name(path))
        self.pretrained += [application.load] if application.load else []
        outputs = keras.tree.flatten(model(given, **spec.call))
        return Made(
            tuple(outputs[: len(own)]), (model,), taps=dict(zip(taps, outputs[len(own) :], strict=True))
        )


def is_stateful(kind: Kind) -> bool:
    inner = (value for value in kind.arguments.values() if isinstance(value, Kind))
    return bool(kind.arguments.get("stateful")) or any(map(is_stateful, inner))


def _stateless(kind: Kind) -> Kind:
    if kind.is_code or not is_stateful(kind):
        return kind
    kept = {name: value for name, value in kind.arguments.items() if name != "stateful"}
    return replace(kind, arguments={k: _stateless(v) if isinstance(v, Kind) else v for k, v in kept.items()})


def _try_on_images(layer: keras.Layer, given: Any) -> None:
    """These layers declare their output without looking at their input, and take a batch for one image."""
    if len(given.shape) != 4:
        raise ValueError("it takes images with a height, a width and channels")
    # AugMix and RandAugment hold an Equalization, which takes any image and up to 40 seconds to trace.
    inner = layer._flatten_layers(include_self=False)
    others = [it for it in inner if not isinstance(it, keras.layers.Equalization)]
    for part in others if len(others) < len(inner) else [layer]:
        compute_output_spec(partial(part.call, training=True), given)


def _require_config(layer: keras.Layer, kind: Kind) -> None:
    """Saving needs it, and would otherwise fail only when training is over."""
    try:
        keras.saving.serialize_keras_object(layer)
    except (NotImplementedError, TypeError) as failure:
        message = f"`{kind.name}` makes a layer that Keras cannot save: {first_sentence(failure)[:120]}"
        advice = "give its class a `get_config` that returns its arguments as plain data"
        raise error("unsaveable", message, kind.position, advice) from failure


def _binds(function: Callable[..., Any], arguments: Mapping[str, Any]) -> bool:
    try:
        inspect.signature(function).bind(**arguments)
    except TypeError:
        return False
    return True


def _require_only_training(spec: LayerSpec) -> None:
    for name in spec.call.keys() - {"training"}:
        message = f"`{spec.kind.name}` has no call argument `{name}`"
        raise error("unknown-key", message, spec.at("call"), "a nested model takes only `training`")
