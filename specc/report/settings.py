"""A spec's settings in the form in which two of them compare well: by the paths of `--set`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml

from specc.catalogue.schema import LAYER_KEYS
from specc.spec import Spec, dump

SettingPath = Sequence[str | int]
_NAMED_LISTS = ("layers", "callbacks", "phases")


def settings_of(spec: Spec) -> dict[str, Any]:
    """With defaults filled in and paths from the working directory. A param's uses stay symbolic."""
    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    return _by_name(yaml.load(dump(spec, Path.cwd()), loader))


def as_written(spec: Spec) -> dict[str, Any]:
    return _by_name(spec.tree.tree.plain())


def setting_at(settings: Any, path: SettingPath) -> Any:
    for key in path:
        if isinstance(settings, list) and isinstance(key, int) and key < len(settings):
            settings = settings[key]
        else:
            settings = settings.get(key) if isinstance(settings, dict) else None
    return settings


def dotted(path: SettingPath) -> str:
    return ".".join(map(str, path))


def _by_name(value: Any, key: str = "") -> Any:
    """Lists of layers, callbacks and phases become mappings, so that one more item is one change."""
    if isinstance(value, dict):
        return {name: _by_name(item, name) for name, item in value.items()}
    if not isinstance(value, list) or key not in _NAMED_LISTS:
        return value
    named: dict[str, Any] = {}
    for index, item in enumerate(value):
        item = {item: {}} if isinstance(item, str) else item
        name = item.get("name", index)
        if key == "callbacks" and (kind := next((k for k in item if k not in LAYER_KEYS), None)) not in named:
            name, item = kind, item.get(kind) or {}
        named[str(index if str(name) in named else name)] = item
    return named
