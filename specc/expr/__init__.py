"""Expressions: parsed into a tree and walked over a table of functions, never handed to Python."""

from specc.expr.evaluator import ARITHMETIC, Function, evaluate
from specc.expr.functions import FUNCTIONS, check_calls
from specc.expr.parser import parse
from specc.expr.tree import Expression

__all__ = ["ARITHMETIC", "FUNCTIONS", "Expression", "Function", "check_calls", "evaluate", "parse"]
