"""Importing TensorFlow and Keras: quickly, and without their noise."""

import gc
import logging
import os
import platform
import sys
import warnings
from importlib import import_module

_STDERR = 2
_DEEPEST_GRAPH = 12_000  # past the limit on layers, and short of what overflows the C stack
_WIDE_VECTORS = "--xla_cpu_prefer_vector_width"
_KNOWN_TO_HAVE_THAT_FLAG = ("2.22.",)  # XLA ends the process on a flag that it does not know


def _import_quietly() -> None:
    # Some lines come from C++ before any log level is read, so only the descriptor can stop them.
    sys.stderr.flush()
    kept, collecting = os.dup(_STDERR), gc.isenabled()
    with open(os.devnull, "w") as nowhere:
        os.dup2(nowhere.fileno(), _STDERR)
        gc.disable()  # the import makes half a million objects, and hardly any garbage
        try:
            import_module("keras")
        finally:
            os.dup2(kept, _STDERR)
            os.close(kept)
            gc.freeze()  # nor need later collections, or the one at exit, walk through them
            if collecting:
                gc.enable()


def _use_wide_vectors() -> None:
    """XLA leaves AVX-512 half unused unless it is asked. It reads its flags when it first compiles."""
    flags = os.environ.get("XLA_FLAGS", "")
    known = import_module("tensorflow").__version__.startswith(_KNOWN_TO_HAVE_THAT_FLAG)
    if known and _WIDE_VECTORS not in flags and (not flags or flags.lstrip().startswith("--")):
        os.environ["XLA_FLAGS"] = f"{flags} {_WIDE_VECTORS}=512".strip()


if "keras" not in sys.modules:
    if platform.machine() in ("x86_64", "AMD64"):
        # TensorFlow leaves oneDNN off on CPUs without VNNI, where it still halves a convolution's time.
        os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")
    _import_quietly()
_use_wide_vectors()
for _name in ("tensorflow", "absl"):
    logging.getLogger(_name).setLevel(logging.ERROR)
# Keras walks a graph by recursion, one frame for each layer.
sys.setrecursionlimit(max(sys.getrecursionlimit(), _DEEPEST_GRAPH))
# A nested model does pass masks on. Where a layer does not, a rule says so at its line.
warnings.filterwarnings("ignore", "Layer .* was passed an input with a mask attached")
# Nor is a spec's author helped by advice on Keras's own arguments, or by remarks that come before an error.
warnings.filterwarnings("ignore", "`input_shape` is undefined or non-square|Skipping nested container")
