"""Which layer of one model is which layer of another."""

from collections.abc import Callable, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import zip_longest

from specc.report.summary import Layer

Pair = tuple[Layer | None, Layer | None]
Key = Callable[[Layer], str]


def align(before: Sequence[Layer], after: Sequence[Layer]) -> list[Pair]:
    """In order, with None opposite a layer that was removed or added.

    Automatic names shift when a layer is inserted, so only a name that the author chose ties two layers.
    """
    chosen = {layer.path for layer in before if _is_chosen(layer)}
    chosen &= {layer.path for layer in after if _is_chosen(layer)}

    def key(describe: Key) -> Key:
        return lambda layer: f"={layer.path}" if layer.path in chosen else describe(layer)

    keys = [
        key(lambda layer: f"{layer.kind} {sorted(layer.arguments.items())} {layer.shapes}"),
        key(lambda layer: f"{layer.kind} {sorted(layer.arguments.items())}"),
        key(lambda layer: layer.kind),
    ]
    pairs = list(_aligned(before, after, keys))
    moved = {old.path: old for old, new in pairs if old and not new and old.path in chosen}
    return [
        (moved.get(new.path) if new and not old else old, new)
        for old, new in pairs
        if new or not (old and old.path in moved)
    ]


def _is_chosen(layer: Layer) -> bool:
    return layer.is_named and not layer.blocks  # the block's own name may be automatic


def _aligned(before: Sequence[Layer], after: Sequence[Layer], keys: Sequence[Key]) -> Iterator[Pair]:
    """By the strictest key first, and what lies between its matches by the next."""
    if not (keys and before and after):
        yield from zip_longest(before, ())
        yield from zip_longest((), after)
        return
    old, new = list(map(keys[0], before)), list(map(keys[0], after))
    # Matching is quadratic in the copies of one layer, and a long model differs in few places.
    start = next(
        (i for i, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), min(len(old), len(new))
    )
    yield from zip(before[:start], after[:start], strict=True)
    before, after = before[start:], after[start:]
    matcher = SequenceMatcher(None, old[start:], new[start:], autojunk=len(before) > 2000)
    for tag, i, end_i, j, end_j in matcher.get_opcodes():
        if tag == "equal":
            yield from zip(before[i:end_i], after[j:end_j], strict=True)
        else:
            yield from _aligned(before[i:end_i], after[j:end_j], keys[1:])
