"""From a spec's sources to the fields that its encoders need."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from specc.compiler import Code
from specc.data.binding import SAME, Feed, structure_fields
from specc.data.encoders import Encoder, want_of
from specc.data.fields import Column, Needs, Source, Want, stronger
from specc.data.seeds import generator
from specc.data.sources.arrays import read_archive, read_arrays
from specc.data.sources.folders import read_files, read_folder
from specc.data.sources.paths import find_files
from specc.data.sources.python import read_code, read_keras
from specc.data.sources.synthetic import read_synthetic
from specc.data.sources.tables import read_table
from specc.diagnostics import error
from specc.spec import DataSpec, Kind


def needs_of(feeds: Iterable[Feed], data: DataSpec) -> Needs:
    """Before anything is fitted: what the spec's own words ask for."""
    wants = _structure_wants(data)
    positions, optional, patterns = structure_fields(data), set(), []
    for feed in (feed for feed in feeds if feed.role != SAME):
        listed = [name for name in feed.names("categorical") if "*" not in name]
        for field in filter(None, (*feed.fields, feed.otherwise, *listed)):
            if "*" in field:
                patterns.append((field, feed.exceptions))
                continue
            if feed.otherwise:
                optional.add(field)
            wants[field] = stronger(want_of(feed, field), wants.get(field, "category"))
            positions.setdefault(field, feed.kind.at("fields" if feed.kind.name == "columns" else "field"))
    excepted = {name: f.kind.at("except") for f in feeds for name in f.names("except") if "*" not in name}
    return Needs(wants, frozenset(optional), tuple(patterns), excepted | positions, expected=tuple(excepted))


def needs_of_fitted(encoders: Iterable[Encoder], data: DataSpec | None = None) -> Needs:
    wants = _structure_wants(data) if data else {}
    for encoder in (encoder for encoder in encoders if encoder.role != SAME):
        for field, want in encoder.wants.items():
            wants[field] = stronger(want, wants.get(field, want))
    return Needs(wants)


def _structure_wants(data: DataSpec) -> dict[str, Want]:
    return {name: "number" if name == data.weight else "category" for name in structure_fields(data)}


def read_sources(
    data: DataSpec, feeds: Sequence[Feed], needs: Needs, code: Code, seed: int, fetch: bool
) -> dict[str, Source]:
    """By split; `train` is all the rows of a lone source."""
    kinds = {"train": data.source or data.train, "validation": data.validation, "test": data.test}
    if kinds["train"] is None:
        raise error("no-data", "the data have no source", data.position, "add `source: {table: FILE}`")
    sources: dict[str, Source] = {}
    for split, kind in kinds.items():
        if kind is None:
            continue
        if kind.name == "keras":
            train, test = read_keras(kind, needs, fetch)
            sources |= (
                {"train": train, "test": test}
                if data.source
                else {split: train if split == "train" else test}
            )
        else:
            source = open_source(kind, needs, code, generator(seed, f"source {split}"))
            sources[split] = locate_images(source, feeds, _folder_of(kind))
        if split == "train":  # the other files must have the same fields, of the same types
            columns = sources[split].columns
            wants = {
                n: "number" if c.kind == "number" else needs.named.get(n, "category")
                for n, c in columns.items()
            }
            fixed: Mapping[str, Want] = {
                n: "category" if want == "auto" else want for n, want in wants.items()
            }
            needs = Needs(fixed, positions=needs.positions, decimal=sources[split].layout.get("decimal"))
    return sources


def open_source(kind: Kind, needs: Needs, code: Code, random: np.random.Generator) -> Source:
    """Any source but `keras`, which gives two."""
    arguments = kind.arguments
    match kind.name:
        case "table":
            patterns = (
                arguments["path"] if isinstance(arguments["path"], list | tuple) else [arguments["path"]]
            )
            return read_table(
                [file for one in patterns for file in find_files(one, kind.at("path"))], kind, needs
            )
        case "arrays" if set(arguments) == {"path"}:
            return read_archive(arguments["path"], needs, kind.at("path"))
        case "arrays":
            return read_arrays(arguments, needs, kind.at)
        case "folder":
            return read_folder(arguments["path"], needs, kind.at("path"))
        case "files":
            return read_files(arguments, needs, kind.at)
        case "synthetic":
            return read_synthetic(kind, needs, random)
    return read_code(kind, needs, code, int(random.integers(2**31)))


def _folder_of(kind: Kind) -> Path:
    path = kind.arguments.get("path", Path.cwd() / "file")
    return Path(path[0] if isinstance(path, list | tuple) else path).parent


def locate_images(source: Source, feeds: Sequence[Feed], folder: Path) -> Source:
    """Turn the names of image files in a table into their paths."""
    columns = dict(source.columns)
    for feed in feeds:
        name = next((name for name in (*feed.fields, feed.otherwise) if name in columns), None)
        if feed.kind.name == "image" and name and columns[name].kind == "text":
            columns[name] = _paths(columns[name], str(feed.option("path", folder / "{}")), folder)
    return replace(source, columns=columns)


def _paths(names: Column, template: str, folder: Path) -> Column:
    template = template if "{}" in template else os.path.join(template, "{}")

    def path(name: str) -> str:
        found = name if os.path.isabs(name) else template.replace("{}", name)
        beside = os.path.join(folder, name)  # new data may name their files in full
        return found if os.path.isfile(found) or not os.path.isfile(beside) else beside

    return Column(
        "image", names.store, pick=lambda rows: np.array([path(n) for n in names.pick(rows)], object)
    )
