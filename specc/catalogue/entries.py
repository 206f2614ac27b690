"""The allow-list of kinds: Keras's signatures, joined with our own types and descriptions."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from typing import Any

from specc.catalogue.argument_types import argument_type, main_argument
from specc.catalogue.descriptions import describe
from specc.catalogue.value_types import Schema, nullable

KERAS_FAMILIES = (
    "layer", "application", "optimizer", "schedule", "loss", "metric", "callback",
    "initializer", "regularizer", "constraint",
)  # fmt: skip


@dataclass(frozen=True)
class Argument:
    schema: Schema
    required: bool = False
    default: Any = None


@dataclass(frozen=True)
class Entry:
    name: str
    description: str
    arguments: Mapping[str, Argument] = field(default_factory=dict)
    main: str | None = None  # the argument that `{Kind: value}` sets
    others: Schema | None = None  # where the user chooses the arguments' names, the type of their values
    aliases: tuple[str, ...] = ()  # lower-case names, for use as bare strings
    call: tuple[str, ...] = ()  # what a layer's `call` takes


@cache
def signatures() -> dict[str, Any]:
    """What `tools/generate.py` read from Keras."""
    return json.loads(files(__package__).joinpath("keras.json").read_bytes())


@cache
def entries(family: str) -> Mapping[str, Entry]:
    from specc.catalogue.data_kinds import DATA_KINDS
    from specc.catalogue.own_kinds import OWN_KINDS

    generated = [_entry(family, name, found) for name, found in signatures().get(family, {}).items()]
    return {entry.name: entry for entry in [*generated, *(OWN_KINDS | DATA_KINDS).get(family, ())]}


@cache
def spellings(family: str) -> Mapping[str, Entry]:
    """By name and by alias. Where a layer can stand, so can an application."""
    found = [*entries(family).values(), *(entries("application").values() if family == "layer" else ())]
    return {spelling: entry for entry in found for spelling in (entry.name, *entry.aliases)}


def lookup(family: str, name: str) -> Entry | None:
    return spellings(family).get(name)


def _entry(family: str, name: str, signature: dict[str, Any]) -> Entry:
    arguments = {}
    for argument, facts in signature["arguments"].items():
        schema = argument_type(family, name, argument, facts)
        required, default = "default" not in facts, facts.get("default")
        arguments[argument] = Argument(
            nullable(schema) if not required and default is None else schema, required, default
        )
    required_names = [argument for argument, found in arguments.items() if found.required]
    return Entry(
        name,
        describe(family, name),
        arguments,
        main_argument(family, name, list(arguments), required_names),
        aliases=tuple(signature.get("aliases", ())),
        call=tuple(signature.get("call", ())),
    )
