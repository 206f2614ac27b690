"""Positions, messages and their output formats."""

from specc.diagnostics.foreign import first_sentence
from specc.diagnostics.records import Collector, Diagnostic, Position, SpeccError, error, warning
from specc.diagnostics.suggestions import did_you_mean, listing, suggest
from specc.diagnostics.text import announce, printable, render

__all__ = [
    "Collector",
    "Diagnostic",
    "Position",
    "SpeccError",
    "announce",
    "did_you_mean",
    "error",
    "first_sentence",
    "listing",
    "printable",
    "render",
    "suggest",
    "warning",
]
