"""Giving one object another method for a while, as a step is traced."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

Override = tuple[Any, str, Any]  # an object, the name of its method, and what to call in its place


@contextmanager
def overriding(overrides: Iterable[Override]) -> Iterator[None]:
    """Classes are left alone, so other models, and what is saved of this one, stay stock Keras."""
    attributes: list[Override] = [(vars(owner), name, method) for owner, name, method in overrides]
    before = [(own, name, own[name]) for own, name, _ in attributes if name in own]
    for own, name, method in attributes:
        own[name] = method
    try:
        yield
    finally:
        for own, name, _ in attributes:
            own.pop(name, None)
        for own, name, method in before:
            own[name] = method


def do_nothing(*arguments: Any) -> None:
    """What a method becomes while its work is held back."""
