"""What differs between two plain documents."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

_LONGEST_VALUE = 60


@dataclass(frozen=True)
class Change:
    path: tuple[str | int, ...]
    before: Any  # None where the setting is absent
    after: Any

    def __str__(self) -> str:
        return f"{'.'.join(map(str, self.path))} was {_shown(self.before)} and is {_shown(self.after)}"


def changes(before: Any, after: Any, path: tuple[str | int, ...] = ()) -> Iterator[Change]:
    if isinstance(before, dict) and isinstance(after, dict):
        for key in before | after:
            yield from changes(before.get(key), after.get(key), (*path, key))
    elif isinstance(before, list) and isinstance(after, list) and len(before) == len(after):
        for index, pair in enumerate(zip(before, after, strict=True)):
            yield from changes(*pair, (*path, index))
    elif before != after:
        yield Change(path, before, after)


def _shown(value: Any) -> str:
    text = "not set" if value is None else json.dumps(value, ensure_ascii=False)
    return text if len(text) <= _LONGEST_VALUE else f"{text[:_LONGEST_VALUE]}..."
