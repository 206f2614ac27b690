"""The tensors that a layer path stands for while a graph is being built."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from specc.compiler.parts import matching
from specc.diagnostics import error, listing, suggest
from specc.spec import Reference, Sources


class Unbuilt(Exception):
    """A source is missing because of a mistake that has been reported."""


@dataclass(frozen=True)
class Flow:
    """One tensor, and the step that it leaves."""

    tensor: Any
    step: str
    kind: str


class Scope:
    """Paths are whole, from the top of the graph; a block's own references get its path as a prefix."""

    def __init__(self) -> None:
        self._flows: dict[str, list[Flow]] = {}
        self._aliases: set[str] = set()
        self._failed: set[str] = set()

    def define(self, path: str, flows: list[Flow], names: tuple[str, ...] = ()) -> None:
        self._flows[path] = flows
        for index, flow in enumerate(flows):
            for alias in (str(index), *names[index : index + 1]):
                if f"{path}.{alias}" not in self._flows:
                    self.alias(f"{path}.{alias}", flow)

    def alias(self, path: str, flow: Flow) -> None:
        self._flows[path] = [flow]
        self._aliases.add(path)

    def fail(self, path: str) -> None:
        self._failed.add(path)

    def flows(self, reference: Reference, prefix: str) -> list[Flow]:
        path = prefix + reference.path
        if path in self._flows:
            return self._flows[path]
        if "*" in path and (found := matching(path, (p for p in self._flows if p not in self._aliases))):
            return [flow for each in found for flow in self._flows[each]]
        if any(f"{path}.".startswith(f"{failed}.") for failed in self._failed):
            raise Unbuilt
        head = reference.path.partition(".")[0]
        near = [each.removeprefix(prefix) for each in self._flows if each.startswith(f"{prefix}{head}.")]
        advice = suggest(reference.path, near, "its paths")
        if all(prefix + each in self._aliases for each in near):
            advice = f"it gives {listing(near)}; a shared model gives only the layers under its `outputs`"
        message = f"`{head}` has no output or layer `{reference.path.partition('.')[2]}`"
        raise error("unknown-name", message, reference.position, advice)

    def gather(self, sources: Sources | None, prefix: str) -> Any:
        """`sources` with tensors in place of references: a tensor, a list or a mapping."""
        if isinstance(sources, Mapping):
            return {name: self.gather(group, prefix) for name, group in sources.items()}
        group = sources if isinstance(sources, tuple) else [sources] if sources else []
        tensors = [flow.tensor for reference in group for flow in self.flows(reference, prefix)]
        return tensors[0] if len(tensors) == 1 else tensors
