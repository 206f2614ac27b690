"""Shapes, amounts and values as a person reads them."""

import json
from collections.abc import Iterable
from typing import Any

from specc.spec import Shape


def shapes_text(shapes: Iterable[Shape]) -> str:
    """Of one example, as a spec writes it: `[28, 28, 1]`, with `?` for a free size."""
    sizes = (", ".join("?" if size is None else str(size) for size in shape[1:]) for shape in shapes)
    return " ".join(f"[{text}]" for text in sizes)


def amount(count: float, unit: str = "") -> str:
    """`553 MB`, `30.9 G`: three digits, in powers of 1,000."""
    prefixes = ["", "k", "M", "G", "T", "P", "E"]
    while count >= 999.5 and len(prefixes) > 1:
        count /= 1000
        del prefixes[0]
    return f"{count:.3g} {prefixes[0]}{unit}".strip()


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def value_text(value: Any) -> str:
    """A setting, much as a spec would have it."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {value_text(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(value_text, value)) + "]"
    return value if isinstance(value, str) and value else json.dumps(value)


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most - 1]}…"
