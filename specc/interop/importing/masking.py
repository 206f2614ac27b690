"""A spec hands masks on further than Keras 3 does. Rewrite a graph so that each layer gets the same one."""

from dataclasses import replace
from typing import Any

from specc.interop.components import call_parameters
from specc.interop.graphs import Call, Graph, Layer, Node, Tensor, Term, replaced, tensors, unused_name
from specc.interop.masks import HIDDEN, SPEC, Masks, is_of, skips_steps
from specc.interop.terms import op


def does_nothing(layer: Any) -> bool:
    if is_of(layer, "Activation"):
        return layer.arguments == {"activation": "linear"}
    return is_of(layer, "Identity") and not layer.arguments


def with_spec_masks(graph: Graph, masked_inputs: bool) -> Graph:
    """Its nodes may include some that nothing needs any longer."""
    rewriter = _Rewriter(graph, [HIDDEN if masked_inputs else None] * len(tensors(graph.inputs)))
    for name, node in graph.nodes.items():
        rewriter.rewrite(name, node)
    return replace(graph, nodes=rewriter.nodes, outputs=replaced(graph.outputs, rewriter.source))


class _Rewriter:
    def __init__(self, graph: Graph, given: list[Any]) -> None:
        self.graph, self.carried = graph, _carried(graph)
        self.file, self.spec = Masks.over(graph, 3, given), Masks(graph, SPEC, given)
        self.nodes: dict[str, Node] = {}
        self.skipped: dict[str, Tensor] = {}

    def source(self, tensor: Tensor) -> Tensor:
        return self.skipped.get(tensor.node, tensor)

    def rewrite(self, name: str, old: Node) -> None:
        node = replaced(old, self.source)
        if isinstance(old, Term) and name not in self.carried and old.function != "shape":
            node = replaced(node, lambda x: Term("unmasked", {"x": x}) if self.spec.now(x) else x)
        elif isinstance(old, Call) and _carries_mask(old) and old.inputs.node in self.carried:
            self.nodes[name] = op.copy(node.inputs)
            self.spec.found[Tensor(name)] = self.spec.now(node.inputs) and self.file.taken(old)
            return
        elif isinstance(old, Term) and name in self.carried:
            self.spec.found[Tensor(name)] = next(filter(None, map(self.spec.now, tensors(node))), None)
        elif isinstance(old, Call) and (_carries_mask(old) or _is_attention_copy(old.layer)):
            self.skipped[name] = node.inputs  # the compiler makes these again
            return
        elif isinstance(old, Call):
            node = self._call(name, old, node)
        self.nodes[name] = node
        self.spec.follow(name, node)

    def _call(self, name: str, old: Call, call: Call) -> Call:
        self.spec.follow(name, call)
        implied = [key for key in call.arguments if self._is_implied(old, call, key)]
        kept = {key: self._node(key, value) for key, value in call.arguments.items() if key not in implied}
        if not implied:
            kept |= {key: self._node(key, mask) for key, mask in self._missed(old, call).items()}
        if implied or not _reads_masks(call.layer):
            return replace(call, arguments=kept)
        lost = {self.source(x) for x in tensors(old) if not self.file.of(x, old)}
        lost |= set() if "mask" in kept or self.file.implied(old) else set(tensors(call.inputs)[:1])
        bare = {x: self._node("unmasked", Term("unmasked", {"x": x})) for x in lost if self.spec.now(x)}
        return replaced(replace(call, arguments=kept), lambda x: bare.get(x, x))

    def _missed(self, old: Call, call: Call) -> dict[str, Any]:
        """The mask that reached this layer by itself in the file, if it does not in the spec."""
        key, wanted, found = "mask", self.file.implied(old), self.spec.implied(call)
        if is_of(call.layer, "MultiHeadAttention"):
            key, wanted, found = "attention_mask", self.file.of_attention(old), self.spec.of_attention(call)
        elif not skips_steps(call):
            return {}
        is_fine = key in call.arguments or found == HIDDEN or wanted in (None, HIDDEN, found)
        return {} if is_fine else {key: replaced(wanted, self.source)}

    def _is_implied(self, old: Call, call: Call, key: str) -> bool:
        """Early versions of Keras 3 recorded even the masks that they had filled in themselves."""
        given = self.file.spelt_out(old.arguments[key])
        if key == "mask" and isinstance(given, list):
            return list(map(self.file.spelt_out, given)) == list(map(self.spec.now, tensors(call.inputs)))
        if key in ("mask", "attention_mask"):
            return given == (self.spec.implied(call) if key == "mask" else self.spec.of_attention(call))
        owner = {call_parameters(call.layer)[0]: call.inputs, **call.arguments}.get(key.removesuffix("_mask"))
        return key.endswith("_mask") and given == self.spec.of(owner, call)

    def _node(self, name: str, value: Any) -> Any:
        """A spec's layer takes only what another layer gives, so a term needs a node of its own."""
        if not isinstance(value, Term):
            return value
        name = unused_name(name, {*self.graph.nodes, *self.nodes})
        self.nodes[name] = value
        return Tensor(name)


def _reads_masks(layer: Layer) -> bool:
    if isinstance(layer, Graph) or not layer.stock:
        return True
    takes_one = any(name.endswith("mask") for name in call_parameters(layer))
    return takes_one and layer.kind not in ("BatchNormalization", "TimeDistributed")


def _carries_mask(call: Call) -> bool:
    """The compiler puts a mask on a tensor with a nested model that does nothing but take it."""
    inner = call.layer.layers if isinstance(call.layer, Graph) else ()
    return "mask" in call.arguments and len(inner) == 1 and does_nothing(inner[0])


def _is_attention_copy(layer: Any) -> bool:
    return is_of(layer, "Rescaling") and ".copy" in layer.name and layer.arguments.get("scale") == 1


def _carried(graph: Graph) -> set[str]:
    """The operations of the Lambdas that handed their masks on."""
    wanted: set[str] = set()
    for name, node in reversed(list(graph.nodes.items())):
        if isinstance(node, Call) and _carries_mask(node):
            wanted.add(node.inputs.node)
        elif isinstance(node, Term) and name in wanted:
            wanted.update(tensor.node for tensor in tensors(node))
    return {name for name in wanted if isinstance(graph.nodes[name], Term)}
