"""Importing TensorFlow and Keras without their noise."""

import os
import sys
import warnings
from importlib import import_module

_STDERR = 2
_DEEPEST_GRAPH = 100_000


def _import_quietly() -> None:
    # Some lines come from C++ before any log level is read, so only the descriptor can stop them.
    sys.stderr.flush()
    kept = os.dup(_STDERR)
    with open(os.devnull, "w") as nowhere:
        os.dup2(nowhere.fileno(), _STDERR)
        try:
            import_module("keras")
        finally:
            os.dup2(kept, _STDERR)
            os.close(kept)


_import_quietly()
# Keras walks a graph by recursion, one frame for each layer.
sys.setrecursionlimit(max(sys.getrecursionlimit(), _DEEPEST_GRAPH))
# A nested model does pass masks on. Where a layer does not, a rule says so at its line.
warnings.filterwarnings("ignore", "Layer .* was passed an input with a mask attached")
