"""The items of a `layers` list: as plain records that are easy to compare, and as the spec writes them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from specc.interop.importing.arguments import spelt
from specc.interop.importing.expressions import RESERVED
from specc.interop.importing.marks import Mark


@dataclass(frozen=True)
class Item:
    name: str
    kind: str | Mark
    sources: Any  # a path such as `lstm.1`, or a list or a mapping of paths
    arguments: Mapping[str, Any] = field(default_factory=dict)
    beside: Mapping[str, Any] = field(default_factory=dict)  # `trainable`, `call`, `repeat`, `each`
    template: str = ""  # a Lambda's expression, with `{0}` for the first of its sources
    label: str = ""  # the name as the file has it, if a person chose it

    @property
    def paths(self) -> list[str]:
        found: list[str] = []
        with_paths(self.sources, found.append)
        return found


@dataclass(frozen=True)
class Part:
    """The model, a shared model or a block."""

    inputs: Sequence[str]
    items: Sequence[Item]
    outputs: Sequence[str]
    params: Mapping[str, Any] = field(default_factory=dict)


def head(path: str) -> str:
    return path.partition(".")[0]


def with_paths(sources: Any, change: Callable[[str], Any]) -> Any:
    if isinstance(sources, dict):
        return {key: with_paths(member, change) for key, member in sources.items()}
    return [with_paths(path, change) for path in sources] if isinstance(sources, list) else change(sources)


def written_layers(part: Part) -> dict[str, Any]:
    """`layers`, and `outputs` where that is not just the last layer."""
    previous = [part.inputs[0] if len(part.inputs) == 1 else "", *(item.name for item in part.items)]
    last_only = list(part.outputs) == previous[-1:]
    mentioned = set() if last_only else set(map(head, part.outputs))
    written = []
    for item, before in reversed(list(zip(part.items, previous, strict=False))):
        arguments, sources, named = _wired(item, before)
        mentioned.update(map(head, named))
        beside = {"name": item.name} if item.label or item.name in mentioned else {}
        beside |= {"from": sources} if sources else {}
        written.append(_item(spelt("layer", item.kind, arguments), beside | dict(item.beside)))
    return {"layers": written[::-1]} | ({} if last_only else {"outputs": list(part.outputs)})


def _wired(item: Item, before: str) -> tuple[Mapping[str, Any], Any, list[str]]:
    """Its arguments, its `from` if it needs one, and the paths that it names."""
    paths = item.paths
    if not item.template:
        return (item.arguments, None, []) if item.sources == before else (item.arguments, item.sources, paths)
    others = [path for path in paths if path != before]
    free = (head(path) not in item.arguments.get("weights", ()) for path in others)
    sources: Any
    if len(paths) == 1:
        names, sources = ["x"], others[0] if others else None
    elif all(free) and all(head(p).isidentifier() and not RESERVED.fullmatch(head(p)) for p in others):
        names, sources = ["x" if path == before else path for path in paths], None
    else:
        names, sources, others = [f"x[{place}]" for place in range(len(paths))], paths, paths
    return {"expr": item.template.format(*names), **item.arguments}, sources, others


def _item(kind: Any, beside: dict[str, Any]) -> Any:
    if not beside:
        return kind
    return (kind if isinstance(kind, dict) else {kind: {}}) | beside
