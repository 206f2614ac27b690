"""Repeats in a list of layers, folded into `repeat`, `each` and blocks."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

from specc.interop.graphs import unused_name
from specc.interop.importing.items import Item, Part, head, with_paths

# The arguments in which the uses of a block may differ.
_SIZES = {"filters", "units", "rate", "kernel_size", "strides", "dilation_rate", "key_dim", "num_heads"}
_COPIES = "copies"  # a `repeat`, as a param
_MOST_PARAMS = 3
_LONGEST_BLOCK = 40
_MOST_BLOCKS = 12  # from one list of layers
_BLOCK_LINES = 2  # what a definition takes beside its layers


def fold(part: Part, blocks: dict[str, Part], taken: Collection[str]) -> Part:
    """Adds the blocks that it makes to `blocks`, under names that are not in `taken`."""
    part = _chains_folded(part, blocks, varying=False)
    for _ in range(_MOST_BLOCKS):
        saved, length, starts = max(_candidates(part), key=lambda found: found[0], default=(-1, 0, []))
        if saved < 0:
            break
        name = unused_name(_block_name(part.items[starts[0] : starts[0] + length]), {*blocks, *taken})
        part, blocks[name] = _extracted(part, name, length, starts)
        part = _chains_folded(part, blocks, varying=False)
    return _chains_folded(part, blocks, varying=True)


def _sizes(item: Item) -> dict[str, Any]:
    sizes = {key: value for key, value in item.arguments.items() if key.rstrip("_0123456789") in _SIZES}
    sizes |= {_COPIES: item.arguments[_COPIES]} if _COPIES in item.arguments else {}
    return sizes | ({"repeat": item.beside["repeat"]} if "repeat" in item.beside else {})


def _pattern(item: Item) -> str:
    """What copies have in common: all but their sizes, and the numbers in their names."""
    settings = {**item.arguments, **item.beside} | dict.fromkeys(_sizes(item))
    return repr((item.kind, settings, item.template, _stem(item.label)))


def _stem(label: str) -> str:
    return re.sub(r"_?\d+(?![\dd])", "", label)


def _last_uses(part: Part) -> list[int]:
    """For each item, the place of the last one that takes its result."""
    last = {head(path): place for place, item in enumerate(part.items) for path in item.paths}
    last |= dict.fromkeys(map(head, part.outputs), len(part.items))
    return [last.get(item.name, place) for place, item in enumerate(part.items)]


def _chains_folded(part: Part, blocks: Collection[str], varying: bool) -> Part:
    last_uses = _last_uses(part)
    runs: list[list[Item]] = []
    for place, item in enumerate(part.items):
        before = part.items[place - 1]
        follows = place and item.sources == before.name and last_uses[place - 1] == place
        alike = _pattern(item) == _pattern(before) and (varying or _sizes(item) == _sizes(before))
        if follows and alike and isinstance(before.sources, str) and "repeat" not in item.beside:
            runs[-1].append(item)
        else:
            runs.append([item])
    return replace(part, items=[item for run in runs for item in _chain(run, run[0].kind in blocks)])


def _chain(run: list[Item], of_blocks: bool) -> list[Item]:
    each = {key: [_sizes(item)[key] for item in run] for key in _sizes(run[0])}
    each = {key: values for key, values in each.items() if any(value != values[0] for value in values)}
    if len(run) < (3 if each and not of_blocks else 2):
        return run
    arguments = {**run[0].arguments, **{key: f"${key}" for key in each}}
    if of_blocks:  # a block takes its params from `each` by itself
        arguments = {key: value for key, value in arguments.items() if key not in each}
    beside = {**run[0].beside, **({"each": each} if each else {"repeat": len(run)})}
    return [replace(run[-1], sources=run[0].sources, arguments=arguments, beside=beside)]


def _candidates(part: Part) -> Iterator[tuple[int, int, list[int]]]:
    """Each stretch that recurs: the lines that a block would save, its length, and where it starts."""
    for (_, length), places in _stretches(part).items():
        starts: list[int] = []
        for start in places:
            starts += [start] if not starts or start >= starts[-1] + length else []
        if len(starts) > 1 and len(_params(part, length, starts)) <= _MOST_PARAMS:
            runs = len(list(groupby(start - number * length for number, start in enumerate(starts))))
            yield (len(starts) - 1) * length - _BLOCK_LINES - runs, length, starts


def _stretches(part: Part) -> dict[tuple[int, int], list[int]]:
    """The starts of the stretches with one way in and one way out, by their pattern's number and length."""
    items, last_uses = part.items, _last_uses(part)
    places = {item.name: place for place, item in enumerate(items)}
    patterns, paths = [_pattern(item) for item in items], [item.paths for item in items]
    picked_from = {head(path) for group in (*paths, part.outputs) for path in group if "." in path}
    numbers: dict[Any, int] = {}
    found: dict[tuple[int, int], list[int]] = {}
    for start in range(len(items)):
        number, reach, mixed, entrances = -1, start, False, set()
        for end in range(start, min(len(items), start + _LONGEST_BLOCK)):
            inside = {p: places[head(p)] - start for p in paths[end] if places.get(head(p), -1) >= start}
            entrances.update(set(paths[end]) - set(inside))
            if len(entrances) > 1:
                break
            relative = {path: (inside[path], path.partition(".")[2]) for path in inside}
            wiring = repr(with_paths(items[end].sources, relative.get))
            number = numbers.setdefault((number, patterns[end], wiring), len(numbers))
            mixed = mixed or patterns[end] != patterns[start]  # otherwise `each` says it better
            if mixed and reach <= end and items[end].name not in picked_from:
                found.setdefault((number, end - start + 1), []).append(start)
            reach = max(reach, last_uses[end])
    return found


def _params(part: Part, length: int, starts: list[int]) -> dict[str, list[tuple[int, str]]]:
    """The sizes that differ between copies, as (offset, argument). Those that vary alike are one param."""
    alike: dict[str, list[tuple[int, str]]] = {}
    for offset in range(length):
        sizes = [_sizes(part.items[start + offset]) for start in starts]
        for key, first in sizes[0].items():
            if any(copy[key] != first for copy in sizes):
                alike.setdefault(repr([copy[key] for copy in sizes]), []).append((offset, key))
    params: dict[str, list[tuple[int, str]]] = {}
    for slots in alike.values():
        params[unused_name(_COPIES if slots[0][1] == "repeat" else slots[0][1], params)] = slots
    return params


def _extracted(part: Part, name: str, length: int, starts: list[int]) -> tuple[Part, Part]:
    """The part with each stretch replaced by a use of the block, and the block."""
    params = _params(part, length, starts)
    items = list(part.items)
    for start in reversed(starts):
        copy = items[start : start + length]
        given = {param: _sizes(copy[slots[0][0]])[slots[0][1]] for param, slots in params.items()}
        label = copy[-1].label if "." not in copy[-1].label else ""
        items[start : start + length] = [Item(copy[-1].name, name, copy[0].paths[0], given, label=label)]
    for param, slots in params.items():
        for offset, key in slots:
            where = "beside" if key == "repeat" else "arguments"
            changed: Any = {where: {**getattr(copy[offset], where), key: f"${param}"}}
            copy[offset] = replace(copy[offset], **changed)
    return replace(part, items=items), _block(copy, given)


def _block(items: list[Item], params: dict[str, Any]) -> Part:
    names: dict[str, str] = {}
    for item in items:
        own = _stem(item.label.rpartition(".")[2]) or _stem(item.name) or "layer"
        names[item.name] = unused_name(own, {"input", *names.values()})

    def renamed(path: str) -> str:
        return names[head(path)] + path[len(head(path)) :] if head(path) in names else "input"

    inner = [replace(i, name=names[i.name], sources=with_paths(i.sources, renamed), label="") for i in items]
    return Part(["input"], inner, [inner[-1].name], params)


def _block_name(items: Sequence[Item]) -> str:
    """specc's own exports have the block's name before a dot; otherwise name it after what it does."""
    prefixes = {_stem(item.label.partition(".")[0]) for item in items if "." in item.label}
    if len(prefixes) == 1 and re.fullmatch(r"[a-z]\w*", prefix := prefixes.pop()):
        return prefix
    kinds = " ".join(str(item.kind) for item in items)
    words = {"Attention": "attention", "Add": "residual", "Conv": "conv", "Dense": "dense"}
    return next((f"{word}_block" for kind, word in words.items() if kind in kinds), "stage")
