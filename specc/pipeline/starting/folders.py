"""A starter spec for a folder of images or text files."""

from collections.abc import Sequence
from pathlib import Path

from specc.data.fields import Needs
from specc.data.sources.folders import SPLIT_FOLDERS, read_folder
from specc.data.sources.images import open_image
from specc.data.sources.paths import shown
from specc.diagnostics import Position, error
from specc.pipeline.starting.drafts import WORDS, Draft, comment, ending, flow, path_from, split_for

_SIDES = (16, 64)  # the least that three poolings leave something of, and the most that a CPU trains quickly
_LOOKED_AT = 50
_LAYERS = """\
    - Rescaling: {scale: $(1 / 127.5), offset: -1}
    - {stage: {filters: $filters}, each: {filters: [16, 32, 64]}}
    - Flatten
    - Dropout: 0.3
    - Dense: {units: 64, activation: relu}"""
_BLOCKS = """
blocks:
  stage:
    params: {filters: 16}
    layers:
      - Conv2D: {filters: $filters, kernel_size: 3, padding: same, activation: relu}
      - MaxPooling2D: 2"""


def draft_for_folder(folder: Path, home: Path) -> Draft:
    parts = {
        SPLIT_FOLDERS[p.name.lower()]: p for p in sorted(folder.iterdir()) if p.name.lower() in SPLIT_FOLDERS
    }
    parts = parts if "train" in parts else {"source": folder}
    source = read_folder(parts.get("train", folder), Needs(), None)
    classes = set(source.columns["y"].store[:])
    if len(classes) < 2:
        help = "put the examples of each class in a sub-folder named after it"
        raise error("one-class", "the folder has only one class", Position(shown(folder)), help)
    examples = source.columns["x"]
    images = examples.kind == "image"
    words = "    words: {text: {field: x, tokens: 10000, mode: multi_hot}}"
    kind = "images" if images else "texts"
    lines = [
        comment(f"Sorts {kind} into {len(classes):,} classes, learnt from {source.rows:,} in {folder.name}."),
        "data:",
        *(f"  {name}: {flow({'folder': path_from(home, path)})}" for name, path in parts.items()),
        "  inputs:",
        _image(examples.store[:: max(1, source.rows // _LOOKED_AT)]) if images else words,
        "  targets: {label: y}",
        *split_for(source.rows, "validation" not in parts, "test" not in parts),
        *([_BLOCKS] if images else []),
        "\nmodel:\n  layers:",
        _LAYERS if images else WORDS,
        ending("label", True, source.rows),
    ]
    return Draft("\n".join(lines), list(source.notes))


def _image(files: Sequence[str]) -> str:
    sizes, grey = [], True
    for file in files:
        with open_image(file) as image:
            sizes.append((image.height, image.width))
            grey = grey and image.mode in ("1", "L", "LA", "I", "I;16", "F")
    size = sorted(sizes)[len(sizes) // 2]
    shrink = min(1, _SIDES[1] / max(size))
    return f"""\
    picture:
      image:
        field: x
        size: {[max(_SIDES[0], round(side * shrink)) for side in size]}
        channels: {1 if grey else 3}
        # With few images, add the changes that leave their class alone:
        # augment: [{{RandomFlip: {{mode: horizontal}}}}, {{RandomRotation: {{factor: 0.05}}}}]"""
