"""From the text of a spec to a resolved `Spec`."""

from specc.spec.loading import bind, load, loads
from specc.spec.nodes import Pending
from specc.spec.records import (
    DataFacts,
    DataSpec,
    Graph,
    InputSpec,
    Kind,
    LayerSpec,
    Objective,
    Phase,
    Reference,
    Shape,
    Sources,
    Spec,
    SplitSpec,
    TensorFacts,
    TrainSpec,
)
from specc.spec.writing import document, dump, to_yaml

__all__ = [
    "DataFacts",
    "DataSpec",
    "Graph",
    "InputSpec",
    "Kind",
    "LayerSpec",
    "Objective",
    "Pending",
    "Phase",
    "Reference",
    "Shape",
    "Sources",
    "Spec",
    "SplitSpec",
    "TensorFacts",
    "TrainSpec",
    "bind",
    "document",
    "dump",
    "load",
    "loads",
    "to_yaml",
]
