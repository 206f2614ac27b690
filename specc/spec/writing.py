"""A spec as text again."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import yaml

from specc.catalogue import spec_schema
from specc.catalogue.schema import FORMAT_VERSION
from specc.diagnostics import Collector
from specc.spec.nodes import Node, Pending
from specc.spec.reading import scalar
from specc.spec.records import Spec
from specc.spec.scopes import Scope

_LINE_WIDTH = 100


def dump(spec: Spec, folder: Path) -> str:
    """One file that repeats the spec from `folder`. Params stay symbolic, for `--set` to reach."""
    return to_yaml(
        _filled_in(spec, spec.tree.tree.plain(_leaf_writer(spec, lambda path: _portable(path, folder))))
    )


def document(spec: Spec) -> dict[str, Any]:
    """The settings as plain data: bases merged, defaults filled in, params substituted outside blocks."""
    tree = spec.tree.tree
    params = tree.get("params")
    scope = Scope(params.entries if params else {}, Collector(), spec.facts)

    def filled(node: Node, local: frozenset[str]) -> Node:
        if node.entries:
            own = node.get("each") or (node.get("params") if node is not tree else None)
            inner = local | frozenset(own.entries if own else ())
            return node.holding({key: filled(child, inner) for key, child in node.entries.items()})
        if node.items:
            return node.holding([filled(item, local) for item in node.items])
        text = node.value if isinstance(node.value, str) else ""
        if text.startswith("$$") or any(f"${name}" in text for name in local):
            return node
        known = scope.substitute(node)
        return node if isinstance(known.value, Pending) else known

    here = Path.cwd()
    return _filled_in(
        spec, filled(tree, frozenset()).plain(_leaf_writer(spec, lambda path: _portable(path, here)))
    )


def to_yaml(settings: Any) -> str:
    """YAML as a person would write it: what fits on a line stays on it."""
    root = _Dumper(None).represent_data(settings)
    _choose_styles(root, 0)
    return yaml.serialize(root, Dumper=_Dumper, allow_unicode=True, width=10**6)


def _leaf_writer(spec: Spec, spell: Callable[[Path], str]) -> Callable[[Node], Any]:
    def leaf(node: Node) -> Any:
        path = spec.tree.paths.get(node.origin or node)
        return node.value if path is None else spell(path)

    return leaf


def _portable(path: Path, folder: Path) -> str:
    """Relative where both lie in one project, which may move as a whole; otherwise absolute."""
    folder = folder.resolve()
    path = Path(os.path.realpath(path.parent), path.name)
    if path.anchor != folder.anchor:
        return str(path)
    common = Path(os.path.commonpath([path, folder]))
    in_one_project = common.is_relative_to(Path.cwd()) or len(common.parts) > 2
    text = Path(os.path.relpath(path, folder)).as_posix() if in_one_project else str(path)
    return f"./{text}" if text.startswith(("$", "~")) or text == "imagenet" else text


def _filled_in(spec: Spec, settings: dict[str, Any]) -> dict[str, Any]:
    settings = {key: value for key, value in settings.items() if value is not None and key != "$schema"}
    defaults: dict[str, Any] = {"specc": FORMAT_VERSION, "name": spec.name, "seed": spec.seed}
    if "loss" in settings:
        defaults["optimizer"] = "adam"
        if isinstance(train := settings.get("train", {}), dict):
            epochs = {} if train.get("phases") else {"epochs": spec.train.epochs}
            settings["train"] = epochs | {"batch_size": spec.train.batch_size} | train
    settings = defaults | settings
    return {key: settings[key] for key in spec_schema()["properties"] if key in settings}


class _Dumper(yaml.SafeDumper):
    def __init__(self, stream: Any, **options: Any) -> None:
        options["sort_keys"] = False
        super().__init__(stream, **options)

    def ignore_aliases(self, data: Any) -> bool:
        return True

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, indentless=False)


def _represent_text(dumper: yaml.SafeDumper, text: str) -> yaml.Node:
    # PyYAML quotes by YAML 1.1, which does not know that `1e3` is a number.
    ambiguous = not isinstance(scalar(text), str) or text.count("(") > text.count(")")
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, '"' if ambiguous or "\n" in text else None)


_Dumper.add_representer(str, _represent_text)
_Dumper.add_representer(tuple, _Dumper.represent_list)


def _choose_styles(node: yaml.Node, depth: int, in_list: bool = False, key: str = "") -> int:
    """Set flow or block style throughout, and give the width that `node` would have on one line."""
    if isinstance(node, yaml.ScalarNode):
        return len(node.value)
    if isinstance(node, yaml.MappingNode):
        widths = [
            len(name.value) + 2 + _choose_styles(child, depth + 1, key=name.value)
            for name, child in node.value
        ]
        children = [child for _, child in node.value]
    else:
        widths = [_choose_styles(child, depth + 1, in_list=True) for child in node.value]
        children = node.value
    width = sum(widths) + 2 * len(widths)
    is_section = depth == 0 or key in ("layers", "callbacks", "phases", "data", "model")
    is_item = in_list and isinstance(node, yaml.MappingNode) and len(children) == 1
    holds_block = any(getattr(child, "flow_style", True) is False for child in children)
    only_scalars = isinstance(node, yaml.SequenceNode) and all(
        isinstance(c, yaml.ScalarNode) for c in children
    )
    fits = only_scalars or width + len(key) + 2 * depth <= _LINE_WIDTH
    node.flow_style = fits and not (is_section or is_item or holds_block)  # type: ignore[attr-defined]
    return width
