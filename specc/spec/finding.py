"""Telling specs from the other YAML and JSON in a folder. A broken spec must count, so nothing is parsed."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from specc.diagnostics import SpeccError
from specc.spec.limits import MAX_EXTENDS
from specc.spec.reading import read_text

_SUFFIXES = (".yaml", ".yml", ".json")
_PASSED_OVER = ("node_modules", "site-packages", "__pycache__")
_SECTION = r'(?:^|["{]|, )(?:%s)"?[ \t]*:'
_MODEL = re.compile(_SECTION % "model|loss", re.MULTILINE)
_VERSION = re.compile(r'(?:^|")specc"?:[ \t]*\d+[ \t]*(?:[,#}]|$)', re.MULTILINE)
_SETTINGS = re.compile(_SECTION % "params|train|data|optimizer", re.MULTILINE)
_LAYERS = re.compile(r'layers"?[ \t]*:(?:\s|#[^\n]*+)*+[-\[$*&]')
_EXTENDS = re.compile(_SECTION % "extends" + r"""[ \t]*["']?([^"'#,}\n\x00]{1,500})""", re.MULTILINE)


def find_specs(folder: Path) -> Iterator[Path]:
    """Hidden folders and runs are passed over."""
    for root, folders, files in os.walk(folder):
        if "run.json" in files and Path(root) != folder:
            folders.clear()
            continue
        folders[:] = sorted(name for name in folders if name[0] != "." and name not in _PASSED_OVER)
        yield from (path for name in sorted(files) if is_spec(path := Path(root, name)))


def is_spec(path: Path, depth: int = 0) -> bool:
    text = _text_of(path) if path.suffix.lower() in _SUFFIXES else ""
    if "class_name" in text and "config" in text:
        return False  # a model that Keras wrote
    if _VERSION.search(text) or (_MODEL.search(text) and _LAYERS.search(text)):
        return True
    base = base_of(path) if "extends" in text else None
    if base is None or depth > MAX_EXTENDS:
        return base is not None
    return is_spec(base, depth + 1) if os.path.isfile(base) else bool(_SETTINGS.search(text))


def base_of(path: Path) -> Path | None:
    named = _EXTENDS.search(_text_of(path))
    return Path(os.path.realpath(path.parent / named[1].strip())) if named else None


def neighbours(path: Path) -> Iterator[Path]:
    """The files that are likely to extend `path`: those beside it, above it and one folder down."""
    for pattern in ("*", "*/*", "../*"):
        found = sorted(path.parent.glob(pattern))
        yield from (Path(os.path.normpath(each)) for each in found if each.suffix.lower() in _SUFFIXES)


def _text_of(path: Path) -> str:
    with suppress(SpeccError, OSError):
        return read_text(path)
    return ""
