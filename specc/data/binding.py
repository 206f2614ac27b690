"""Which data feed which input and output of the model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from specc.catalogue import lookup
from specc.data.fields import Source, find_name, matching
from specc.diagnostics import Collector, Position, error, listing, suggest
from specc.spec import DataSpec, Graph, Kind, Shape, Spec

Task = Literal["sparse", "one_hot", "binary", "regression", "custom"]
ROLES = {"pairs": ("left", "right"), "triplets": ("anchor", "positive", "negative")}
SAME = "same"
_TASKS: dict[str, Task] = {
    "SparseCategoricalCrossentropy": "sparse",
    "CategoricalGeneralizedCrossEntropy": "sparse",
    "Circle": "sparse",
    "CategoricalCrossentropy": "one_hot",
    "CategoricalFocalCrossentropy": "one_hot",
    "CategoricalHinge": "one_hot",
    "KLDivergence": "one_hot",
    "BinaryCrossentropy": "binary",
    "BinaryFocalCrossentropy": "binary",
    "Hinge": "binary",
    "SquaredHinge": "binary",
    **dict.fromkeys(("Lambda", "CTC", "Dice", "Tversky"), "custom"),
}
_KEEP_WIDTH = (
    "Activation",
    "Softmax",
    "Dropout",
    "Normalization",
    "Identity",
    "Pooling",
    "Sampling",
    "Cropping",
)


@dataclass(frozen=True)
class Feed:
    """One input or target under `data`, with what the model says about it."""

    name: str
    port: str  # the model's input or output
    kind: Kind
    fields: tuple[str, ...]  # without the role; for `columns`, patterns too
    role: str = ""  # `left` in `left.x`
    otherwise: str | None = None  # the field to take if the source lacks the one named after the port
    shape: Shape | None = None  # an input's, where the model declares one
    task: Task | None = None  # a target's, by its loss
    width: int | Literal["data"] | None = None  # how many units a target's output has, where the spec says
    is_target: bool = False
    taken: frozenset[str] = frozenset()  # fields that have another job, which a pattern must not match
    shared: frozenset[str] = frozenset()  # a target's fields that are inputs too

    def option(self, name: str, default: Any = None) -> Any:
        return self.kind.arguments.get(name, default)

    def names(self, option: str) -> tuple[str, ...]:
        return tuple(
            name.removeprefix(f"{self.role}.") if self.role else name for name in _listed(self.option(option))
        )

    @property
    def title(self) -> str:
        """What messages call it: where fields bind by themselves, `name` is only a layer's."""
        return self.fields[0] if len(self.fields) == 1 else self.name

    @property
    def exceptions(self) -> tuple[str, ...]:
        return (*self.names("except"), *sorted(self.taken))


def binding(spec: Spec) -> tuple[Feed, ...]:
    """The model's inputs in their order, then the targets."""
    data = spec.data or DataSpec()
    roles = next((ROLES[name] for name in ROLES if getattr(data, name)), ())
    shapes = {given.name: given.shape for given in spec.model.inputs}
    inputs = list(shapes or data.inputs or ["x"])
    outputs = [name for name, objective in spec.objectives.items() if objective.needs_target]
    if not any(objective.loss for objective in spec.objectives.values()) and data.targets:
        outputs = [name for name in spec.objectives if name in data.targets] or list(spec.objectives)[:1]
    feeds, mistakes = [], Collector()
    with mistakes.catching():
        for index, (name, port, kind) in enumerate(_match(data.inputs, inputs, "input", data)):
            lone = "x" if len(inputs) == 1 else None
            default = f"{port if port in roles else roles[index % len(roles)]}.x" if roles else lone
            feeds.append(replace(_feed(name, port, kind, roles, default), shape=shapes.get(port)))
    with mistakes.catching():
        for name, port, kind in _match(data.targets, outputs, "target", data):
            default = SAME if data.pairs else "y" if len(outputs) == 1 else None
            task, width = task_of(spec.objectives[port].loss), _width(spec.model, port, spec.shared)
            feeds.append(
                replace(_feed(name, port, kind, roles, default), is_target=True, task=task, width=width)
            )
    mistakes.raise_if_failed()
    return tuple(feeds)


def task_of(loss: Kind | None) -> Task | None:
    if loss is None or loss.name == "minimize":
        return None
    return "custom" if loss.is_code else _TASKS.get(loss.name, "regression")


def _match(written: Mapping[str, Kind], ports: Sequence[str], what: str, data: DataSpec) -> list[Any]:
    """(name under `data`, port, kind) for each port."""
    if not written:
        return [(port, port, Kind("field", position=data.position)) for port in ports]
    if len(written) == len(ports) == 1:
        return [(name, ports[0], kind) for name, kind in written.items()]
    side = "input" if what == "input" else "output that needs a target"
    for name, kind in written.items():
        if name not in ports:
            message = f"{what} '{name}' feeds nothing: the model has no {side} of that name"
            raise error("unbound-data", message, kind.position, suggest(name, ports, "the model's"))
    if absent := [port for port in ports if port not in written]:
        message = f"the data give no {what} for {listing(absent)}"
        raise error("unbound-data", message, data.at(f"{what}s"), f"add `{absent[0]}: FIELD` under `{what}s`")
    return [(port, port, written[port]) for port in ports]


def _listed(value: Any) -> tuple[str, ...]:
    return tuple(map(str, value if isinstance(value, list | tuple) else () if value is None else [value]))


def _feed(name: str, port: str, kind: Kind, roles: tuple[str, ...], default: str | None) -> Feed:
    written = _listed(kind.arguments.get("fields" if kind.name == "columns" else "field"))
    if kind.name == "columns" and not written:
        written = (f"{default.partition('.')[0]}.*",) if roles and default else ("*",)
    if not roles:
        return Feed(name, port, kind, written or (name,), otherwise=None if written else default)
    fields = written or (name if name.partition(".")[0] in roles and "." in name else default or name,)
    if fields == (SAME,) and "left" in roles:
        return Feed(name, port, kind, fields, SAME)
    role = fields[0].partition(".")[0]
    if role not in roles or not all(field.startswith(f"{role}.") for field in fields):
        message = f"'{name}' must take its fields from one of {listing(roles)}"
        raise error(
            "unknown-field", message, kind.position, f"write `{roles[0]}.{fields[-1].rpartition('.')[2]}`"
        )
    return Feed(name, port, kind, tuple(field.removeprefix(f"{role}.") for field in fields), role)


def _width(graph: Graph, path: str, shared: Mapping[str, Graph]) -> int | Literal["data"] | None:
    """An output's last size as the spec writes it. The model is not built yet: it waits for the data."""
    names = [layer.name for layer in graph.layers]
    if path not in names:
        return None
    layer = graph.layers[names.index(path)]
    if layer.kind.name == "Reshape":
        size = layer.kind.arguments["target_shape"][-1]
        return "data" if not isinstance(size, int) else size if size > 0 else None
    if body := layer.body or shared.get(layer.kind.name):
        return _width(body, body.outputs[0].path, shared)
    if any(word in layer.kind.name for word in _KEEP_WIDTH) and names.index(path):
        return _width(graph, getattr(layer.sources, "path", names[names.index(path) - 1]), shared)
    if lookup("application", layer.kind.name) and layer.kind.arguments.get("include_top", True):
        size = layer.kind.arguments.get("classes", 1000)
        return size if isinstance(size, int) else "data"
    inner = layer.kind.arguments["layer"] if layer.kind.name == "TimeDistributed" else layer.kind
    size = inner.arguments.get("units", inner.arguments.get("filters"))
    return size if size is None or isinstance(size, int) else "data"


def reserve(feeds: Sequence[Feed], data: DataSpec) -> tuple[Feed, ...]:
    """Keep the fields that have a job out of the patterns. In `windows`, a target's past is fair input."""
    jobs = set(structure_fields(data))
    for feed in feeds:
        if (feed.is_target and not data.windows) or (not feed.is_target and feed.kind.name != "columns"):
            jobs |= {field for field in (*feed.fields, feed.otherwise) if field and "*" not in field}
    return tuple(replace(feed, taken=frozenset(jobs)) for feed in feeds)


def structure_fields(data: DataSpec) -> dict[str, Position]:
    """The fields that group or weigh the rows."""
    found = {str(kind.arguments["by"]): kind.at("by") for kind in samplers(data) if "by" in kind.arguments}
    if data.split and data.split.by:
        found[data.split.by] = data.split.at("by")
    return found | ({data.weight: data.at("weight")} if data.weight else {})


def samplers(data: DataSpec) -> list[Kind]:
    return [kind for kind in (data.pairs, data.triplets, data.windows) if kind]


def windows_of(data: DataSpec) -> Kind | None:
    """The groups of a split are separate series too, unless `windows` names its own."""
    if data.windows is None or data.split is None or data.split.by is None:
        return data.windows
    return replace(data.windows, arguments={"by": data.split.by, **data.windows.arguments})


def settle(feeds: Sequence[Feed], source: Source) -> tuple[Feed, ...]:
    """Replace patterns and defaults by the fields that the source has."""
    settled = [feed if feed.role == SAME else _settle(feed, source) for feed in feeds]
    inputs = {field for feed in settled if not feed.is_target for field in feed.fields}
    return tuple(
        replace(f, shared=frozenset(inputs.intersection(f.fields))) if f.is_target else f for f in settled
    )


def _settle(feed: Feed, source: Source) -> Feed:
    names = source.columns
    fields: list[str] = []
    for field in feed.fields:
        if "*" in field and field not in names:
            fields += matching(field, names, feed.exceptions)
        elif field not in feed.names("except"):
            fields += [
                found for name in (field, feed.otherwise) if name and (found := find_name(name, names))
            ][:1]
    if not fields:
        section = "targets" if feed.is_target else "inputs"
        tried = listing(filter(None, (*feed.fields, feed.otherwise)))
        message = f"the data have no field {tried} for '{feed.port}'"
        help = f"say which fields it takes, as in `{section}: {{{feed.name}: FIELD}}`"
        raise error("unknown-field", message, feed.kind.position, help)
    return replace(feed, fields=tuple(dict.fromkeys(fields)), otherwise=None)
