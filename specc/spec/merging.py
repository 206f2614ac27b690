"""`extends` and `--set`: laying one tree over another."""

import os
from dataclasses import replace
from pathlib import Path

from specc.catalogue import KERAS_FAMILIES, Entry, lookup
from specc.catalogue.schema import LAYER_KEYS
from specc.diagnostics import Collector, Position, error, suggest
from specc.spec.limits import MAX_EXTENDS
from specc.spec.nodes import Node, check_extent
from specc.spec.reading import read_text, read_tree

Trail = tuple[str, ...]  # the keys that lead to a node


def read_with_bases(text: str, path: Path, problems: Collector, heirs: tuple[Path, ...] = ()) -> Node:
    tree = read_tree(text, str(path), path.absolute().parent, problems)
    if not isinstance(tree.value, dict):
        advice = "a spec starts with keys such as `model:`; `specc init` writes one"
        raise error("not-a-spec", "the file holds no mapping of settings", tree.position, advice)
    extends = tree.get("extends")
    if extends is None or not isinstance(extends.value, str):
        return tree
    base_path = Path(os.path.normpath(path.parent / extends.value))
    heirs = (*heirs, path.resolve())
    base_text = read_text(base_path, extends.position)
    if base_path.resolve() in heirs:
        raise error(
            "cycle", f"`{extends.value}` ends up extending itself", extends.position, "remove one `extends`"
        )
    if len(heirs) > MAX_EXTENDS:
        raise error(
            "limit", f"`extends` may go {MAX_EXTENDS} files deep", extends.position, "merge some bases"
        )
    base = read_with_bases(base_text, base_path, problems, heirs)
    # A name is where runs go, so each file has its own.
    return merge(base.without("name"), tree.without("extends"))


def merge(base: Node, over: Node, trail: Trail = ()) -> Node:
    old, new = _kind_of(base, trail), _kind_of(over, trail)
    if old and new:
        if old.name != new.name or not isinstance(over.value, dict):
            return over
        arguments = _merge_entries(_arguments(base, old), _arguments(over, new), (*trail, old.name), old)
        return over.holding({old.name: arguments})
    if old or new or not (isinstance(base.value, dict) and isinstance(over.value, dict)):
        return over
    return _merge_entries(base, over, trail)


def override(tree: Node, setting: str, problems: Collector) -> Node:
    """Apply one `--set PATH=VALUE`."""
    path, equals, text = setting.partition("=")
    position = Position("--set", 1, 1, len(path), setting)
    if not equals or not path:
        raise error("set", f"`{setting}` is not PATH=VALUE", position, "write `--set train.epochs=3`")
    keys = path.split(".")
    check_extent(1, len(keys), position)
    value = read_tree(" " * (len(path) + 1) + text, "--set", Path.cwd(), problems)
    for node in value.walk():
        node.position, node.key = replace(node.position, text=setting), position
    if keys[0] == "params" and keys[1:] and keys[1] not in (params := tree.setting("params", {})):
        advice = suggest(keys[1], params if isinstance(params, dict) else (), "its params")
        raise error("unknown-param", f"the spec has no param `{keys[1]}`", position, advice)
    return _set(tree, keys, value, ())


def _set(node: Node, keys: list[str], value: Node, trail: Trail) -> Node:
    if not keys:
        return merge(node, value, trail)
    key, rest = keys[0], keys[1:]
    if isinstance(node.value, list):
        index = _index_of(node, key, value.key_place)
        changed = [_set(node.items[index], rest, value, (*trail, key))] if rest or value.known else []
        return node.holding([*node.items[:index], *changed, *node.items[index + 1 :]])
    node = _spelt_out(node, key, trail)
    kind = _kind_of(node, trail)
    if kind and key in kind.arguments:
        return _set(node, [kind.name, *keys], value, trail)  # `optimizer.learning_rate` needs no kind
    entries = dict(node.entries)
    if (
        not rest
        and value.value is None
        and trail != ("params",)  # whoever uses the param gets the null
        and not _takes_null(_entry(trail[-1], trail[:-1]) if trail else None, key)
    ):
        entries.pop(key, None)
    else:
        entries[key] = _set(entries.get(key, value.holding(None)), rest, value, (*trail, key))
    return node.holding(entries)


def _spelt_out(node: Node, key: str, trail: Trail) -> Node:
    """A kind in its long form, so that an argument can be set; nothing, if `key` names another kind."""
    if trail == ("optimizer",) and node.value is None:
        node = node.holding("Adam")
    kind = _kind_of(node, trail)
    if kind is None:
        return node
    if (other := _entry(key, trail)) and other.name != kind.name:
        return node.holding({name: beside for name, beside in node.entries.items() if name in LAYER_KEYS})
    return node.holding(node.entries | {kind.name: _arguments(node, kind)})


def _index_of(items: Node, key: str, position: Position) -> int:
    """A list item by its name, else by its kind, else by its index."""
    names = [str(item.setting("name")) for item in items.items]
    if key in names:
        return names.index(key)
    by_kind = [index for index, item in enumerate(items.items) if key in item.entries or key == item.value]
    if len(by_kind) == 1:
        return by_kind[0]
    if key in map(str, range(len(names))):
        return int(key)
    choices = [name if name != "None" else str(index) for index, name in enumerate(names)]
    raise error(
        "set", f"`{key}` picks no single item of the list", position, suggest(key, choices, "its items")
    )


def _merge_entries(base: Node, over: Node, trail: Trail, kind: Entry | None = None) -> Node:
    entries = dict(base.entries)
    for key, node in over.entries.items():
        if node.value is None and key in entries and not _takes_null(kind, key):
            del entries[key]
        else:
            entries[key] = merge(entries[key], node, (*trail, key)) if key in entries else node
    return over.holding(entries)


def _takes_null(kind: Entry | None, key: str) -> bool:
    """Whether null differs from leaving the argument out, as an application's `weights` does."""
    return (
        kind is not None
        and key in ("weights", "merge_mode", "standardize", "split")
        and key in kind.arguments
    )


def _kind_of(node: Node, trail: Trail) -> Entry | None:
    if isinstance(node.value, str):
        return None if trail[:2] in _ENCODER_HOMES else _entry(node.value, trail)
    keys = [key for key in node.entries if key not in LAYER_KEYS]
    entry = _entry(keys[0], trail) if len(keys) == 1 else None
    return entry if entry and entry.name == keys[0] else None  # `precision` is a setting, and a bare metric


_ENCODER_HOMES = (("data", "inputs"), ("data", "targets"))
_SOURCE_HOMES = [("data", key) for key in ("source", "train", "validation", "test")]
_NAMED_BY_USERS = (
    "params",
    "inputs",
    "targets",
    "fields",
    "loss_weights",
    "class_weight",
    "blocks",
    "shared",
)


def _entry(name: str, trail: Trail) -> Entry | None:
    """The kind that `name` is, at this place in a spec."""
    if name.startswith("code."):
        return Entry(name, "")
    if trail in _SOURCE_HOMES:
        return lookup("source", name)
    if len(trail) == 3 and trail[:2] in _ENCODER_HOMES:
        return lookup("encoder", name)
    if not trail or trail[-1] in _NAMED_BY_USERS:
        return None
    families = (trail[0],) if trail[0] in KERAS_FAMILIES and len(trail) == 1 else KERAS_FAMILIES
    return next((entry for family in families if (entry := lookup(family, name))), None)


def _arguments(node: Node, kind: Entry) -> Node:
    given = node.entries.get(kind.name, node.holding({}))
    if isinstance(given.value, dict):
        return given
    return given.holding({kind.main: given} if kind.main and given.value is not None else {})
