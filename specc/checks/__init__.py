"""One rule for each kind of mistake that a well-formed spec can still hold."""

from specc.checks.rules import checked_network

__all__ = ["checked_network"]
