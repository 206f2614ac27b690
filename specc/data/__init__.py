"""Sources, splits, encoders and batches, and the facts that the data give a model."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from specc.data.codec import Codec
    from specc.data.dataset import Dataset, facts_from, load_dataset, load_split
    from specc.data.examples import Examples
    from specc.data.stand_ins import stand_in_facts

__all__ = ["Codec", "Dataset", "Examples", "facts_from", "load_dataset", "load_split", "stand_in_facts"]

_MODULES = {"Codec": "codec", "Examples": "examples", "stand_in_facts": "stand_ins"}


def __getattr__(name: str) -> Any:
    """These names load TensorFlow, which the readers of files do without."""
    if name not in __all__:
        raise AttributeError(name)
    import_module("specc.compiler")  # it must be the first to import TensorFlow, to keep that quiet
    return getattr(import_module(f"{__name__}.{_MODULES.get(name, 'dataset')}"), name)
