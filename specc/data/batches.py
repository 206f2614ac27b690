"""What the data stage hands to training: encoded rows, a chunk at a time."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np


@dataclass(frozen=True, eq=False)
class Arrays:
    """Encoded rows, by the model's input and output names. Pixels stay `uint8`; the model casts them."""

    inputs: Mapping[str, np.ndarray]
    targets: Mapping[str, np.ndarray] = field(default_factory=dict)
    weights: Mapping[str, np.ndarray] = field(default_factory=dict)  # sample weight times class weight


@dataclass(frozen=True, eq=False)
class Chunk:
    """Consecutive batches: batch `i` is the rows `order[i * batch_size:][:batch_size]` of `arrays`.

    Only the last chunk of a pass may end in a short batch. Data that sit in memory and do not change come as
    one chunk with the same `arrays` object in every epoch, so a consumer can keep them on its device.
    """

    arrays: Arrays
    order: np.ndarray  # int32; -1 marks a row that belongs to another worker and was not read


@dataclass(frozen=True)
class Pass:
    """One walk over a split. Its batches depend on nothing but these fields and the spec's seed."""

    batch_size: int
    epoch: int = 0
    shuffle: bool = False
    skip: int = 0  # batches to leave out at the start, where a resumed run has already been
    worker: int = 0  # of each batch, this worker needs the rows `worker::workers`
    workers: int = 1


class Split(Protocol):
    """The training, validation or test rows. Only the training split is augmented and has class weights."""

    @property
    def rows(self) -> int:
        """How many examples one pass gives."""

    def chunks(self, walk: Pass) -> Iterator[Chunk]: ...
