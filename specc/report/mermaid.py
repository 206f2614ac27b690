"""A diagram as Mermaid, which GitHub and GitLab draw in Markdown."""

import re
from collections.abc import Iterator

from specc.report.diagram import Diagram, Group


def as_mermaid(diagram: Diagram) -> str:
    lines = [*_lines(diagram.root), *(f"{start} --> {end}" for start, end in diagram.arrows)]
    fills: dict[str, list[str]] = {}
    for box in diagram.root.all_boxes():
        fills.setdefault(box.fill, []).append(box.key)
    for index, (fill, keys) in enumerate(fills.items()):
        lines.append(f"classDef fill{index} fill:{fill},stroke:#57606a,color:#1f2328")
        lines.append(f"class {','.join(keys)} fill{index}")
    return "\n  ".join([f"flowchart {'LR' if diagram.horizontal else 'TB'}", *lines]) + "\n"


def _lines(group: Group) -> Iterator[str]:
    for box in group.boxes:
        label = "<br/>".join([f"<b>{_text(box.name)}</b>", *map(_text, (box.kind, *box.details)), box.shape])
        yield f'{box.key}(["{label}"])' if box.is_end else f'{box.key}("{label}")'
    for inner in group.groups:
        yield f'subgraph {inner.key}["{_text(inner.title)}"]'
        yield from (f"  {line}" for line in _lines(inner))
        yield "end"


def _text(text: str) -> str:
    """Mermaid reads HTML, Markdown, icons and maths in a label, so punctuation goes by its number."""
    return re.sub(r"[^\w ,.()×…?=/+-]|(?<![^\W_])_|_(?![^\W_])", lambda mark: f"#{ord(mark[0])};", text)
