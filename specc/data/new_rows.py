"""Data that a trained model has not seen, as the command line names them."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any, Self

import numpy as np

from specc.data.fields import Column, Needs, Source
from specc.data.sources.arrays import ARCHIVES, is_array, read_archive, read_arrays
from specc.data.sources.delimited import open_text
from specc.data.sources.folders import (
    TEXT_SUFFIXES,
    examples_among,
    files_under,
    passed_over,
    read_folder,
    source_of_files,
)
from specc.data.sources.paths import IMAGE_SUFFIXES, find_files, shown, suffix
from specc.data.sources.tables import is_table, read_table
from specc.diagnostics import Position, error, listing, suggest
from specc.spec import Kind, Spec

FILE = "file"  # the column that names each example's file


@dataclass(frozen=True)
class Reader:
    """Knows what the model reads, and how its own data were written."""

    needs: Needs
    inputs: Mapping[str, str]  # each field that feeds an input: the kind of its encoder
    trained_on: Kind | None

    @classmethod
    def of(
        cls, needs: Needs, inputs: Mapping[str, str], spec: Spec, fitted: Mapping[str, Any] | None
    ) -> Self:
        layout = fitted["table"] if fitted else {"targets": []}
        source = (spec.data.source or spec.data.train) if spec.data else None
        return cls(replace(needs, trained_on=layout, decimal=layout.get("decimal")), inputs, source)

    def read(self, arguments: Sequence[str]) -> list[tuple[Source, Path]]:
        """Sources in the order given, each with its file, or with the first of its files."""
        if all("=" in argument and not os.path.exists(argument) for argument in arguments):
            return [(self._by_field(dict(argument.split("=", 1) for argument in arguments)), Path())]
        paths = [path for argument in arguments for path in self._paths(argument)]
        if all(map(self._is_example, paths)):
            return [(self._examples({self._lone_field(paths[0]): paths}), paths[0])]
        return [(self._open(path), path) for path in paths]

    def read_as_one(self, arguments: Sequence[str]) -> tuple[Source, Path]:
        paths = [path for argument in arguments if "=" not in argument for path in self._paths(argument)]
        if len(paths) > 1 and all(map(is_table, paths)):
            return read_table(paths, self._table(), self.needs), paths[0]
        first, *others = self.read(arguments)
        if others:
            raise error("conflict", "only tables can be joined", None, "give one folder or file of arrays")
        return first

    def read_texts(self, texts: Sequence[str], file: str = "--text") -> Source:
        if list(self.inputs.values()) != ["text"]:
            message = f"this model reads {listing(self.inputs)}, not one text"
            raise error("unknown-field", message, None, "give a table with these columns")
        self.needs.select(self.inputs, file)
        columns = dict.fromkeys(self.inputs, Column.of(np.array([text.strip() for text in texts], object)))
        return Source(columns, len(texts), lambda row, _: (Position(file), f"text {row + 1}"))

    def read_kept(self, path: Path, fields: Sequence[str]) -> Source:
        """Fields as they were written, whatever the model makes of them."""
        needs = replace(self.needs, named=dict.fromkeys(fields, "text"), expected=tuple(self.needs.named))
        if suffix(path) in ARCHIVES:
            return read_archive(path, replace(needs, expected=(), trained_on={}), None)
        if path.is_dir() or is_array(path) or self._is_example(path) or self._is_lines(path):
            message = f"{shown(path)} has no columns to keep"
            raise error("unknown-field", message, None, "`--keep` copies columns of a table or an archive")
        return read_table([path], Kind("table", {**self._table().arguments, "missing": []}), needs)

    def _paths(self, argument: str) -> list[Path]:
        path = Path(argument)
        if "text" in self.inputs.values() and not (os.path.exists(path) or "*" in argument or is_table(path)):
            message = f"there is no file '{argument[:60]}'"
            raise error("missing-file", message, None, "to give the text itself, put `--text` before it")
        return [path] if path.is_dir() else find_files(path, None)

    def _is_example(self, path: Path) -> bool:
        """Whether the whole file is one example."""
        text_files = self.trained_on is not None and self.trained_on.name in ("folder", "files")
        is_text = text_files and "text" in self.inputs.values() and not is_table(path)
        return not path.is_dir() and (path.suffix.lower() in IMAGE_SUFFIXES or is_text)

    def _is_lines(self, path: Path) -> bool:
        """Whether this is a plain file with one text on each line."""
        if list(self.inputs.values()) != ["text"] or suffix(path) not in TEXT_SUFFIXES:
            return False
        with open_text(path, self._table().arguments.get("encoding")) as file:
            head = [line.strip() for line in islice(file, 20) if line.strip()]
        delimiter, (field,) = self.needs.trained_on.get("delimiter", "\t"), self.inputs
        headed = bool(head) and field in [cell.strip(' "') for cell in head[0].split(delimiter)]
        return not headed and not (head and delimiter == "\t" and all(delimiter in line for line in head))

    def _open(self, path: Path) -> Source:
        if path.is_dir():
            return self._folder(path)
        if self._is_example(path):
            return self._examples({self._lone_field(path): [path]})
        if suffix(path) in ARCHIVES:
            return read_archive(path, self.needs, None)
        if is_array(path):
            return read_arrays({self._lone_field(path): path}, self.needs, lambda _: None)
        if self._is_lines(path):
            with open_text(path, self._table().arguments.get("encoding")) as file:
                return self.read_texts(file.read().rstrip().split("\n"), shown(path))
        return read_table([path], self._table(), self.needs)

    def _table(self) -> Kind:
        own = self.trained_on is not None and self.trained_on.name == "table"
        return self.trained_on if own and self.trained_on else Kind("table")

    def _folder(self, folder: Path) -> Source:
        field = self._lone_field(folder)
        if targets := [name for name in self.needs.named if name != field]:
            return read_folder(folder, self.needs, None, field, targets[0])
        examples, strays = examples_among(files_under(folder), folder)
        return replace(self._examples({field: examples}), notes=passed_over(strays, folder))

    def _by_field(self, patterns: Mapping[str, str]) -> Source:
        for name in patterns.keys() - self.needs.named.keys():
            help = suggest(name, self.needs.named, "its fields")
            raise error("unknown-field", f"the model reads no field '{name}'", None, help)
        files = {name: find_files(Path(pattern), None) for name, pattern in patterns.items()}
        if all(len(paths) == 1 and is_array(paths[0]) for paths in files.values()):
            return read_arrays({name: paths[0] for name, paths in files.items()}, self.needs, lambda _: None)
        if len({len(paths) for paths in files.values()}) > 1:
            counts = ", ".join(f"'{name}' has {len(paths):,}" for name, paths in files.items())
            message = f"the fields differ in their number of files: {counts}"
            raise error("row-count", message, None, "files are paired in the order of their names")
        return self._examples(files)

    def _examples(self, files: Mapping[str, Sequence[Path]]) -> Source:
        self.needs.select(files, "a file by itself")
        names = {
            f"{field}_{FILE}" if len(files) > 1 else FILE: Column.of(
                np.array(list(map(shown, paths)), object)
            )
            for field, paths in files.items()
        }
        return source_of_files(files, {name: column for name, column in names.items() if name not in files})

    def _lone_field(self, path: Path) -> str:
        if len(self.inputs) > 1:
            message = f"{shown(path)} gives one field, but the model reads {listing(self.inputs)}"
            help = f"give a table or an .npz with them all, or each as in `{next(iter(self.inputs))}=FILE`"
            raise error("unknown-field", message, None, help)
        return next(iter(self.inputs))
