"""One rule for each kind of mistake that a well-formed spec can still hold."""

from specc.checks.rules import check_job

__all__ = ["check_job"]
