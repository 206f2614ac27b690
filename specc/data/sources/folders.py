"""The `folder` and `files` sources: one file for each example."""

import os
import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np

from specc.data.fields import WHOLE_FILE, Column, Needs, Source
from specc.data.sources.arrays import collect, read_array
from specc.data.sources.delimited import open_text
from specc.data.sources.paths import IMAGE_SUFFIXES, find_files, missing, natural, shown, suffix
from specc.data.storage import Spool, TextSpool
from specc.diagnostics import Diagnostic, Position, error, listing

TEXT_SUFFIXES = (".txt", ".text", ".md", ".eml", "")
SPLIT_FOLDERS = {
    "train": "train", "training": "train", "val": "validation", "valid": "validation",
    "validation": "validation", "test": "test", "testing": "test",
}  # fmt: skip
_SYSTEM_FILES = {"thumbs.db", "desktop.ini", "__macosx"}


def _visible(name: str) -> bool:
    return not name.startswith(".") and name.lower() not in _SYSTEM_FILES


def files_under(folder: Path) -> list[Path]:
    found, seen = [], set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        looped = os.path.realpath(parent) in seen
        seen.add(os.path.realpath(parent))
        folders[:] = [] if looped else sorted(filter(_visible, folders))
        found += [] if looped else [Path(parent, name) for name in names if _visible(name)]
    return sorted(found, key=natural)


def examples_among(files: Sequence[Path], folder: Path) -> tuple[list[Path], list[Path]]:
    """The images, or else the text files; and the others."""
    images = [path for path in files if path.suffix.lower() in IMAGE_SUFFIXES]
    texts = [path for path in files if path.suffix.lower() in TEXT_SUFFIXES or path.suffix[1:].isdigit()]
    # Labelling tools put a text file beside each image, so images win unless they are the odd ones out.
    examples = images if 4 * len(images) >= len(texts) else texts
    if not examples:
        help = "a `folder` has one sub-folder for each class, of images or of .txt files"
        raise error("empty-data", "the folder has no images or text files", Position(shown(folder)), help)
    kept = set(examples)
    return examples, [path for path in files if path not in kept]


def passed_over(strays: Sequence[Path], folder: Path) -> tuple[Diagnostic, ...]:
    if not strays:
        return ()
    message = f"passed over what is not an example: {listing((p.relative_to(folder) for p in strays), 5)}"
    return (Diagnostic("stray-files", message, Position(shown(folder)), severity="note"),)


def column_of(files: Sequence[Path]) -> Column:
    if files[0].suffix.lower() in IMAGE_SUFFIXES:
        return Column("image", np.array([str(path) for path in files], object))
    if suffix(files[0]) == ".npy":
        first = read_array(files[0])
        return Column.of(collect((_whole(path, first.shape) for path in files), first.dtype, first.shape))
    texts, spans = TextSpool(), Spool(np.int64, (2,))
    for path in files:
        with open_text(path, None) as file:
            spans.append(texts.add([unicodedata.normalize("NFC", file.read().strip())]))
    return Column("text", spans.finish(), pick=texts.read)


def _whole(path: Path, shape: tuple[int, ...]) -> np.ndarray:
    array = read_array(path)
    if array.shape != shape:
        message = f"this array has the shape {list(array.shape)}, but the first has {list(shape)}"
        raise error("data-shape", message, Position(shown(path)), "give every example one shape")
    return array[np.arange(shape[0])][None]


def source_of_files(
    files: Mapping[str, Sequence[Path]], others: Mapping[str, Column], notes: tuple[Diagnostic, ...] = ()
) -> Source:
    first = next(iter(files.values()))
    columns = {**{name: column_of(paths) for name, paths in files.items()}, **others}

    def place(row: int, name: str) -> tuple[Position, str]:
        return Position(shown(files.get(name, first)[row])), WHOLE_FILE

    return Source(columns, len(first), place, notes=notes)


def read_folder(folder: Path, needs: Needs, position: Position | None, x: str = "x", y: str = "y") -> Source:
    if not folder.exists():
        raise missing(folder, position)
    needs.select([x, y], "a `folder` source")
    found = files_under(folder)
    inside = [path for path in found if path.parent != folder]
    if not inside:
        help = "put the examples of each class in a sub-folder named after it"
        raise error("empty-data", f"{shown(folder)} has no sub-folders with files", position, help)
    examples, strays = examples_among(inside, folder)
    strays += [path for path in found if path.parent == folder]
    depth = len(folder.parts)
    classes = np.array([unicodedata.normalize("NFC", path.parts[depth]) for path in examples], object)
    if {name.lower() for name in set(classes)} <= SPLIT_FOLDERS.keys():
        help = f"give each as a source of its own, as in `train: {{folder: {shown(folder / classes[-1])}}}`"
        raise error(
            "split-folders", f"the sub-folders of {shown(folder)} are splits, not classes", position, help
        )
    return source_of_files({x: examples}, {y: Column.of(classes)}, passed_over(strays, folder))


def read_files(patterns: Mapping[str, Path], needs: Needs, at: Callable[[str], Position]) -> Source:
    chosen = needs.select(patterns, "the source")
    matched = {field: _by_key(patterns[name], at(name)) for name, (field, _) in chosen.items()}
    keys = list(dict.fromkeys(key for files in matched.values() for key in files))
    for name, (field, _) in chosen.items():
        if alone := [key for key in keys if key not in matched[field]]:
            partner = next(files[alone[0]] for files in matched.values() if alone[0] in files)
            more = f", nor have {len(alone) - 1} more" if len(alone) > 1 else ""
            message = f"{shown(partner)} has no partner in {shown(patterns[name])}{more}"
            raise error(
                "unpaired-file", message, at(name), "files are joined on the part that `*` stands for"
            )
    return source_of_files({field: [files[key] for key in keys] for field, files in matched.items()}, {})


def _by_key(pattern: Path, position: Position) -> dict[tuple[str, ...], Path]:
    if "*" not in str(pattern):
        raise error("no-pattern", f"{shown(pattern)} has no `*`", position, 'write a pattern: "images/*.png"')
    parts = re.split(r"\*\*/|\*+", str(pattern))
    stars = re.compile("(.*)".join(map(re.escape, parts)), re.IGNORECASE | re.DOTALL)
    matches = (
        (stars.fullmatch(str(path)), path) for path in find_files(pattern, position) if _visible(path.name)
    )
    return {match.groups(): path for match, path in matches if match}
