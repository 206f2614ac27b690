"""Params, blocks and shared models that nothing uses."""

import re
from collections.abc import Collection, Iterator

from specc.diagnostics import Diagnostic
from specc.spec.nodes import Node

_MENTION = re.compile(r"\$(\w+)")


def unused_definitions(tree: Node, used_parts: Collection[str], file: str) -> Iterator[Diagnostic]:
    """Only in `file` itself: a base may offer more than each of its heirs takes."""
    parts = {
        name: node
        for key in ("blocks", "shared")
        if (found := tree.get(key))
        for name, node in found.entries.items()
    }
    for name, node in parts.items():
        if name not in used_parts and node.key_place.file == file:
            yield Diagnostic(
                "unused-block",
                f"`{name}` is never used",
                node.key_place,
                "use it under `layers`, or remove it",
                "warning",
            )
    for owner in (tree, *parts.values()):
        for name, node in _unmentioned(owner, "params"):
            if node.key_place.file in (file, "--set"):
                yield _unused_param(name, node)
    for layer in (item for owner in (tree.get("model"), *parts.values()) if owner for item in _layers(owner)):
        passed = {
            name for kind in layer.entries if kind in parts for name in parts[kind].setting("params", {})
        }
        yield from (
            _unused_param(name, node) for name, node in _unmentioned(layer, "each") if name not in passed
        )


def _layers(owner: Node) -> list[Node]:
    return layers.items if (layers := owner.get("layers")) else []


def _unmentioned(owner: Node, key: str) -> list[tuple[str, Node]]:
    if not (defined := owner.get(key)):
        return []
    mentioned = {
        name for node in owner.walk() if isinstance(node.value, str) for name in _MENTION.findall(node.value)
    }
    return [(name, node) for name, node in defined.entries.items() if name not in mentioned]


def _unused_param(name: str, node: Node) -> Diagnostic:
    advice = f"write `${name}` where it should apply, or remove it"
    return Diagnostic("unused-param", f"`{name}` is never used", node.key_place, advice, "warning")
