"""From a bound `Spec` to a `Network`: graphs, the blocks in them, and shared models."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import keras

from specc.compiler.calls import shape_error
from specc.compiler.code import Code
from specc.compiler.environment import building
from specc.compiler.layers import LayerMaker, Made, is_stateful
from specc.compiler.masks import hide_mask, mask_of, name_mask_operations
from specc.compiler.network import Network, Ports, Step, keras_name, model_of
from specc.compiler.scopes import Flow, Scope, Unbuilt
from specc.diagnostics import Collector, SpeccError, error, first_sentence, listing
from specc.spec import Graph, InputSpec, LayerSpec, Shape, Spec

Blocks = tuple[tuple[str, str], ...]


def build_network(spec: Spec, code: Code, allocate: bool = True) -> Network:
    """Nothing is downloaded. Without `allocate`, the weights have shapes but no values."""
    signatures: dict[str, tuple[_Port, ...]] = {}
    while True:
        with building(spec):
            try:
                return _Build(spec, code, allocate, signatures).network()
            except _Widened:
                continue


class _Widened(Exception):
    """A shared model is used on inputs that its first use did not allow for, so the build starts again."""


@dataclass(frozen=True)
class _Port:
    shape: Shape
    dtype: str
    mask: Shape | None

    @staticmethod
    def of(tensor: Any) -> _Port:
        mask = mask_of(tensor)
        return _Port(tuple(tensor.shape), tensor.dtype, None if mask is None else tuple(mask.shape))

    def __or__(self, other: _Port) -> _Port:
        shape = tuple(a if a == b else None for a, b in zip(self.shape, other.shape, strict=True))
        mask = self.mask or other.mask
        return _Port(
            shape, self.dtype if self.dtype == other.dtype else "float32", mask and shape[: len(mask)]
        )


class _Build:
    """What all the graphs of one spec have in common."""

    def __init__(
        self, spec: Spec, code: Code, allocate: bool, signatures: dict[str, tuple[_Port, ...]]
    ) -> None:
        self.spec, self.problems = spec, Collector()
        self.maker = LayerMaker(code, allocate)
        self.shared: dict[str, Network] = {}
        self._signatures = signatures

    def network(self) -> Network:
        spec, inputs = self.spec, {}
        stateful = any(is_stateful(layer.kind) for layer in spec.all_layers())
        for each in spec.model.inputs:
            with self.problems.catching():
                inputs[each.name] = self._input(each, spec.train.batch_size if stateful else None)
        try:
            network = _GraphBuilder(self, spec.model, is_top=True).network(inputs, spec.name)
        except Unbuilt:
            raise SpeccError(self.problems.diagnostics) from None
        return replace(network, shared=self.shared, pretrained=tuple(self.maker.pretrained))

    def _input(self, written: InputSpec, batch: int | None) -> Any:
        facts = self.spec.facts.inputs.get(written.name) if self.spec.facts else None
        shape = written.shape if written.shape is not None else facts and facts.shape
        if shape is None:
            advice = f"give it under `model.inputs`, as in `{written.name}: [28, 28, 1]`"
            raise error(
                "unknown-shape", f"nothing tells the shape of `{written.name}`", written.position, advice
            )
        dtype = written.dtype or (facts.dtype if facts and facts.dtype != "uint8" else "float32")
        return keras.Input(shape or (1,), batch, dtype, name=keras_name(written.name))

    def use_shared(self, name: str, tensors: list[Any]) -> Network:
        ports = tuple(map(_Port.of, tensors))
        known = self._signatures.get(name, ports)
        if [len(port.shape) for port in known] != [len(port.shape) for port in ports]:
            raise ValueError(f"its first use gives it {listing(port.shape for port in known)}")
        self._signatures[name] = tuple(a | b for a, b in zip(known, ports, strict=True))
        if self._signatures[name] != known:
            raise _Widened
        if name not in self.shared:
            self.shared[name] = self._shared(name, known) if known == ports else self._widened(name, known)
        return self.shared[name]

    def _widened(self, name: str, ports: tuple[_Port, ...]) -> Network:
        """It has been built for one use, so what fails now is the fault of another use."""
        problems, self.problems = self.problems, Collector()
        try:
            return self._shared(name, ports)
        except Unbuilt:
            first = self.problems.diagnostics[0]
            if first.code != "shape":
                raise SpeccError([first]) from None
            message = f"`{name}` is used on inputs of different sizes, but its weights depend on their size"
            advice = "give each use the same shape, or make it a block, which has new weights for each use"
            raise error("shape", message, self.spec.shared[name].position, advice) from None
        finally:
            self.problems = problems

    def _shared(self, name: str, ports: tuple[_Port, ...]) -> Network:
        graph, inputs = self.spec.shared[name], {}
        for each, port in zip(graph.inputs, ports, strict=True):
            inputs[each.name] = keras.Input(
                batch_shape=port.shape, dtype=port.dtype, name=keras_name(each.name)
            )
            if port.mask:
                hide_mask(inputs[each.name], port.mask)
        # Keras needs its name to differ from that of every layer beside it.
        graphs = (self.spec.model, *self.spec.shared.values())
        taken = {layer.name for each in graphs for layer in each.layers if layer.kind.name != name}
        taken |= {each.name for other in graphs for each in other.inputs}
        taken |= {output.path for output in self.spec.model.outputs}
        return _GraphBuilder(self, graph).network(inputs, f"{name}.shared" if name in taken else name)


class _GraphBuilder:
    def __init__(self, build: _Build, graph: Graph, is_top: bool = False) -> None:
        self._build, self._graph, self._is_top = build, graph, is_top
        self._scope = Scope()
        self._steps: list[Step] = []
        self._blocks: dict[str, Ports] = {}
        self._wanted = set(_references(graph, ""))
        self._broken = False

    def network(self, inputs: Mapping[str, Any], name: str) -> Network:
        for each in self._graph.inputs:
            if each.name in inputs:
                self._record(Step(each.name, "Input", each, (), (inputs[each.name],)))
            else:
                self._fail(each.name)
        self._add_layers(self._graph, "", ())
        flows = self._outputs(self._graph, "")
        if self._broken:
            raise Unbuilt
        outputs = {path: self._as_output(path, flow, len(flows)) for path, flow in flows.items()}
        self._require_inputs_used(flows)
        name_mask_operations(outputs)
        with self._build.problems.catching():
            try:
                model = model_of(inputs, outputs, name)
            except RecursionError:
                advice = "use fewer layers, or shorter expressions"
                raise error(
                    "limit", "the graph is too deep for Keras", self._graph.position, advice
                ) from None
            except ValueError as failure:
                advice = "give each layer a name of its own, in ASCII letters"
                raise error(
                    "duplicate-name", first_sentence(failure), self._graph.position, advice
                ) from failure
            return Network(model, inputs, outputs, tuple(self._steps), blocks=self._blocks)
        raise Unbuilt

    def _add_layers(self, graph: Graph, prefix: str, blocks: Blocks) -> None:
        for layer in graph.layers:
            path = prefix + layer.name
            try:
                self._add(layer, path, prefix, blocks)
            except SpeccError as failure:
                self._build.problems.add(*failure.diagnostics)
                self._fail(path)
            except Unbuilt:
                self._fail(path)

    def _fail(self, path: str) -> None:
        self._scope.fail(path)
        self._broken = True

    def _add(self, layer: LayerSpec, path: str, prefix: str, blocks: Blocks) -> None:
        scope = self._scope
        if layer.body:
            return self._add_block(layer, layer.body, path, prefix, blocks)
        flows = [flow for each in (*layer.incoming, *layer.mentioned) for flow in scope.flows(each, prefix)]
        try:
            made = self._make(layer, path, prefix)
        except SpeccError, Unbuilt, _Widened, MemoryError:
            raise
        except Exception as failure:
            if line := self._build.maker.code.line_of(failure):
                message = f"{type(failure).__name__}: {first_sentence(failure)}"
                raise error("code-failed", message, line, "fix this line of the --code file") from failure
            tensors = {flow.step: flow.tensor for flow in flows}
            raise shape_error(
                layer, tensors, [flow.kind for flow in flows], first_sentence(failure)
            ) from failure
        if layer.trainable is not None:
            for held in made.layers:
                held.trainable = layer.trainable
        sources = tuple(dict.fromkeys(flow.step for flow in flows))
        outputs = (*made.outputs, *made.taps.values())
        self._record(Step(path, layer.kind.name, layer, sources, outputs, made.layers, blocks), made)
        return None

    def _make(self, layer: LayerSpec, path: str, prefix: str) -> Made:
        build, scope = self._build, self._scope
        if layer.kind.name in build.spec.shared:
            flows = self._arguments(layer, build.spec.shared[layer.kind.name], prefix)
            tensors = [flow.tensor for flow in flows.values()]
            return build.maker.call_shared(layer, build.use_shared(layer.kind.name, tensors), tensors)
        given = scope.gather(layer.sources, prefix)
        inner = layer.kind.arguments["layer"].name if layer.kind.name == "TimeDistributed" else ""
        if inner in build.spec.shared:
            shared = build.use_shared(inner, [keras.Input(given.shape[2:], dtype=given.dtype)])
            return build.maker.call_on_steps(layer, path, shared, given)
        if layer.kind.name == "Lambda":
            names = {each.path: scope.gather(each, prefix) for each in layer.mentioned}
            return build.maker.make_lambda(layer, path, given, names)
        is_output = self._is_top and any(output.path == path for output in self._graph.outputs)
        return build.maker.make(layer, path, given, self._wanted, is_output)

    def _record(self, step: Step, made: Made | None = None) -> None:
        self._steps.append(step)
        own = made.outputs if made else step.outputs
        self._scope.define(
            step.path, [Flow(each, step.path, step.kind) for each in own], made.names if made else ()
        )
        for name, tensor in made.taps.items() if made else ():
            self._scope.define(f"{step.path}.{name}", [Flow(tensor, step.path, step.kind)])

    def _add_block(self, layer: LayerSpec, body: Graph, path: str, prefix: str, blocks: Blocks) -> None:
        given, first = self._arguments(layer, body, prefix), len(self._steps)
        if layer.call:
            message = f"`{layer.kind.name}` is a block, which has no call arguments"
            raise error("unknown-key", message, layer.at("call"), "put `call` on a layer inside it")
        for name, flow in given.items():
            self._scope.alias(f"{path}.{name}", flow)
        self._add_layers(body, f"{path}.", (*blocks, (path, layer.kind.name)))
        outputs = self._outputs(body, f"{path}.")
        if not outputs:
            raise Unbuilt
        self._scope.define(path, list(outputs.values()), tuple(outputs))
        self._blocks[path] = Ports(
            *({name: f.tensor for name, f in side.items()} for side in (given, outputs))
        )
        for step in self._steps[first:] if layer.trainable is False else ():
            for held in step.layers:
                held.trainable = False

    def _arguments(self, layer: LayerSpec, body: Graph, prefix: str) -> dict[str, Flow]:
        """What a block or a shared model is given, by the names of its inputs."""
        names = [each.name for each in body.inputs]
        if isinstance(layer.sources, Mapping) and set(layer.sources) != set(names):
            message = f"`{layer.kind.name}` takes {listing(names)}, but is given {listing(layer.sources)}"
            raise error("unknown-key", message, layer.at("from"), "use the names under its `inputs`")
        if isinstance(layer.sources, Mapping):
            layer = replace(layer, sources={name: layer.sources[name] for name in names})
        flows = [flow for each in layer.incoming for flow in self._scope.flows(each, prefix)]
        if len(flows) != len(names):
            message = f"`{layer.kind.name}` takes {listing(names)}, but is given {len(flows)} tensors"
            advice = "list one source for each under `from`, or declare `inputs: [a, b]` in its definition"
            raise error("shape", message, layer.at("from"), advice)
        return dict(zip(names, flows, strict=True))

    def _outputs(self, graph: Graph, prefix: str) -> dict[str, Flow]:
        """Empty if one is missing."""
        outputs: dict[str, Flow] = {}
        for reference in graph.outputs:
            try:
                flows = self._scope.flows(reference, prefix)
                if len(flows) > 1 and self._is_top and not prefix:
                    advice = f"name those that the model gives: `outputs: [{reference.path}.0]`"
                    message = f"`{reference.path}` has {len(flows)} outputs"
                    raise error("shape", message, reference.position, advice)
            except (SpeccError, Unbuilt) as failure:
                self._build.problems.add(*getattr(failure, "diagnostics", ()))
                self._broken = True
                return {}
            numbered = {f"{reference.path}.{index}": flow for index, flow in enumerate(flows)}
            outputs |= numbered if len(flows) > 1 else {reference.path: flows[0]}
        return outputs

    def _as_output(self, path: str, flow: Flow, count: int) -> Any:
        """Keras logs an output under the name of its layer, and losses need full precision."""
        operation = flow.tensor._keras_history.operation
        named = operation.name == keras_name(path)
        is_input = isinstance(operation, keras.layers.InputLayer)
        if not self._is_top or not (is_input or (count > 1 and not named) or "16" in flow.tensor.dtype):
            return flow.tensor
        name = keras_name(f"{path}.output" if named else path)
        return keras.layers.Identity(name=name, dtype="float32")(flow.tensor)

    def _require_inputs_used(self, outputs: Mapping[str, Flow]) -> None:
        used = {flow.step for flow in outputs.values()}
        for step in reversed(self._steps):
            used |= set(step.sources) if step.path in used else set()
        unused = [each for each in self._graph.inputs if each.name not in used]
        for each in unused:
            advice = "name it in the `from` of a layer that leads to an output, or remove it"
            self._build.problems.error(
                "unused-input", f"no output depends on `{each.name}`", each.position, advice
            )
        if unused:
            raise Unbuilt


def _references(graph: Graph, prefix: str) -> Iterator[str]:
    yield from (prefix + output.path for output in graph.outputs)
    for layer in graph.layers:
        yield from (prefix + each.path for each in (*layer.incoming, *layer.mentioned))
        if layer.body:
            yield from _references(layer.body, f"{prefix}{layer.name}.")
