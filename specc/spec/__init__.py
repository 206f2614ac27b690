"""From the text of a spec to a resolved `Spec`."""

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
    Spec,
    SplitSpec,
    TensorFacts,
    TrainSpec,
)

__all__ = [
    "DataFacts",
    "DataSpec",
    "Graph",
    "InputSpec",
    "Kind",
    "LayerSpec",
    "Objective",
    "Phase",
    "Reference",
    "Shape",
    "Spec",
    "SplitSpec",
    "TensorFacts",
    "TrainSpec",
]
