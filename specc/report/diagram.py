"""What a plot of the graph shows, whichever program draws it."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from specc import catalogue
from specc.diagnostics import printable
from specc.report.spelling import counted, shapes_text, shortened
from specc.report.summary import Layer, Summary
from specc.report.summary_formats import settings_text, sharing

_LINE = 44  # characters
_MOST_LINES = 8
# Pale fills keep black text legible in print. No meaning rests on them: each box names its kind.
PART, PLAIN = "#e4dcf4", "#f1f3f5"
_FILLS = {
    "^Input$": "#ffffff",
    "^Lambda$": "#fdf3c9",
    "LSTM|GRU|RNN|Bidirectional|Attention": "#f9dcd9",
    "Conv": "#d7e7f7",
    "Dense|Embedding": "#d9eedb",
    "Pooling|UpSampling": "#fde6cf",
}


@dataclass(frozen=True)
class Box:
    key: str
    name: str
    kind: str
    details: tuple[str, ...]  # lines
    shape: str
    fill: str
    is_end: bool  # an input or an output


@dataclass
class Group:
    """A block, a shared model, or the whole plot."""

    key: str = ""
    title: str = ""
    is_shared: bool = False
    boxes: list[Box] = field(default_factory=list)
    groups: list[Group] = field(default_factory=list)

    def all_boxes(self) -> Iterator[Box]:
        yield from self.boxes
        for group in self.groups:
            yield from group.all_boxes()


@dataclass(frozen=True)
class Diagram:
    root: Group
    arrows: list[tuple[str, str]]
    horizontal: bool = False

    @property
    def size(self) -> int:
        """What the layout has to place: each box, and a bend in an arrow for each row that it passes."""
        rows: dict[str, int] = {}
        for start, end in self.arrows:
            rows[end] = max(rows.get(end, 0), rows.get(start, 0) + 1)
        bends = sum(rows[end] - rows.get(start, 0) - 1 for start, end in self.arrows)
        return bends + sum(1 for _ in self.root.all_boxes())


def diagram_of(summary: Summary, depth: int | None = None, horizontal: bool = False) -> Diagram:
    """Blocks are opened `depth` levels down. A shared model is drawn once, beside the boxes of its uses."""
    root = Group()
    arrows = _place(_folded(summary.layers, depth), root, "n")
    for index, (name, model) in enumerate(summary.shared.items() if depth != 0 else ()):
        group = Group(f"shared{index}", f"{printable(name)}: {sharing(model)}", is_shared=True)
        root.groups.append(group)
        arrows += _place(_folded(model.layers, depth and depth - 1), group, f"s{index}n")
    return Diagram(root, arrows, horizontal)


def _place(layers: Sequence[Layer], outer: Group, prefix: str) -> list[tuple[str, str]]:
    keys = {layer.path: f"{prefix}{index}" for index, layer in enumerate(layers)}
    groups: dict[str, Group] = {}
    for layer in layers:
        group = outer
        for path, block in layer.blocks:
            if path not in groups:
                groups[path] = Group(f"{prefix}g{len(groups)}", _block_title(path, block))
                group.groups.append(groups[path])
            group = groups[path]
        group.boxes.append(_box(keys[layer.path], layer))
    return [
        (keys[source], keys[layer.path]) for layer in layers for source in layer.sources if source in keys
    ]


def _block_title(path: str, block: str) -> str:
    name = path.rpartition(".")[2]
    return printable(name if name.startswith(block) else f"{name}: {block}")


def _folded(layers: Sequence[Layer], depth: int | None) -> list[Layer]:
    """Each block below `depth` as one layer, with the shapes of whatever leaves it."""
    if depth is None:
        return list(layers)
    owner = {layer.path: layer.blocks[depth][0] if layer.blocks[depth:] else layer.path for layer in layers}
    leaving = {s for layer in layers for s in layer.sources if owner.get(s) != owner[layer.path]}
    members: dict[str, list[Layer]] = {}
    for layer in layers:
        members.setdefault(owner[layer.path], []).append(layer)
    folded = []
    for path, inside in members.items():
        sources = dict.fromkeys(owner.get(source, source) for layer in inside for source in layer.sources)
        whole = inside[0]
        if whole.blocks[depth:]:
            ends = [layer for layer in inside if layer.path in leaving or layer.is_output] or inside[-1:]
            whole = Layer(
                path=path,
                kind=whole.blocks[depth][1],
                arguments={},
                sources=(),
                shapes=tuple(shape for layer in ends for shape in layer.shapes),
                parameters=sum(layer.parameters for layer in inside),
                trainable_parameters=sum(layer.trainable_parameters for layer in inside),
                blocks=whole.blocks[:depth],
                is_output=any(layer.is_output for layer in inside),
            )
        folded.append(replace(whole, sources=tuple(source for source in sources if source != path)))
    return folded


def _box(key: str, layer: Layer) -> Box:
    is_part = not layer.is_input and (
        catalogue.lookup("application", layer.kind) or not catalogue.lookup("layer", layer.kind)
    )
    details = settings_text(layer)
    if layer.is_shared:
        details = "shared weights"
    elif is_part and layer.parameters:
        details = ", ".join(filter(None, [counted(layer.parameters, "parameter"), details]))
    fills = (fill for pattern, fill in _FILLS.items() if re.search(pattern, layer.kind))
    return Box(
        key=key,
        name=shortened(printable(layer.name), _LINE),
        kind=shortened(printable(layer.kind), _LINE),
        details=tuple(textwrap.wrap(printable(details), _LINE, max_lines=_MOST_LINES, placeholder=" …")),
        shape=shortened(shapes_text(layer.shapes), _LINE),
        fill=PART if is_part else next(fills, PLAIN),
        is_end=layer.is_input or layer.is_output,
    )
