"""Finding and opening the files that a source names."""

import glob
import gzip
import os
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from specc.diagnostics import Position, did_you_mean, error

IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".jfif", ".bmp", ".gif", ".webp", ".tif", ".tiff", ".ppm", ".pgm")
DAMAGE = (EOFError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile)


def shown(path: Path | str) -> str:
    """A path as the user would type it here."""
    absolute = Path(path).absolute()
    return str(absolute.relative_to(Path.cwd())) if absolute.is_relative_to(Path.cwd()) else str(path)


def suffix(path: Path) -> str:
    """The extension that tells the format: `.csv` for `A.CSV.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def natural(path: Path | str) -> list[Any]:
    """A sort key under which `2.png` comes before `10.png`."""
    parts = re.split(r"([0-9]+)", str(path))
    return [[int(part) if index % 2 else part for index, part in enumerate(parts)], str(path)]


def find_files(pattern: Path, position: Position | None) -> list[Path]:
    """The file, or the files that fit a pattern. Only `*` is special: names have brackets in them."""
    if pattern.is_file():
        return [pattern]
    any_case = "".join(f"[{c.lower()}{c.upper()}]" if c.isalpha() else glob.escape(c) for c in pattern.suffix)
    escaped = (glob.escape(str(pattern).removesuffix(pattern.suffix)) + any_case).replace("[*]", "*")
    found = [Path(name) for name in glob.glob(escaped, recursive=True) if os.path.isfile(name)]
    if not found:
        raise missing(pattern, position)
    return sorted(found, key=natural)


def missing(path: Path, position: Position | None) -> Exception:
    if path.is_dir():
        help = f"name a file in it, or several with a pattern such as `{shown(path)}/*.csv`"
        return error("missing-file", f"{shown(path)} is a folder, not a file", position, help)
    usual = "a path in a spec is relative to the file that holds it" if position else "check the path"
    beside = os.listdir(path.parent) if path.parent.is_dir() else []
    help = did_you_mean(path.name, beside[:1000]) or usual
    return error("missing-file", f"there is no {shown(path)}", position, help)


def open_bytes(path: Path) -> IO[bytes]:
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    return opener(path, "rb")


@contextmanager
def reading(path: Path, what: str, *failures: type[Exception]) -> Iterator[None]:
    """Turn the failures of a library that reads `path` into a message."""
    failures += DAMAGE
    try:
        yield
    except failures as failure:
        reason = str(failure).partition("\n")[0]
        help = "it may be cut short, or be of another format than its name says"
        raise error(
            "unreadable-file", f"this cannot be read as {what}: {reason}", Position(shown(path)), help
        ) from None
