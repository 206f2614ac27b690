"""The kinds that a spec may name, their arguments, and the JSON Schema made from them."""

from specc.catalogue.entries import KERAS_FAMILIES, Argument, Entry, entries, lookup, spellings
from specc.catalogue.schema import spec_schema

__all__ = ["KERAS_FAMILIES", "Argument", "Entry", "entries", "lookup", "spec_schema", "spellings"]
