"""A bounded, seeded sample of a split with the model's outputs, so that large data cost no more."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from specc.compiler import Network
from specc.data import Examples
from specc.data.batches import Arrays
from specc.data.fields import Rows
from specc.data.seeds import generator
from specc.training import fitting

_FEWEST, _MOST = 16, 10_000  # examples
_MOST_INPUT_BYTES = 160e6
_MOST_OUTPUT_VALUES = 2e6
_MOST_FLOPS = 2e10
_SHARE_OF_TRAINING = 0.05  # a run that took minutes can spare more than a moment


@dataclass(frozen=True, eq=False)
class Sample:
    split: str
    examples: Examples
    numbers: np.ndarray  # which of the split's examples these are
    arrays: Arrays
    outputs: Mapping[str, np.ndarray]

    @property
    def extent(self) -> str:
        rows = f"{self.examples.rows:,} {'training' if self.split == 'train' else self.split} examples"
        return (
            rows
            if len(self.numbers) == self.examples.rows
            else f"a random {len(self.numbers):,} of the {rows}"
        )

    def rows(self, role: str, places: np.ndarray | slice = slice(None)) -> Rows:
        """The raw rows that play `role` in the examples at `places` of this sample."""
        return self.examples.selection.take(self.examples.sampler.draw(self.numbers[places], 0)[role])


def affordable(examples: Examples, network: Network, flops: int, trained_on: int) -> int:
    """How many examples can be predicted and scored, after a run whose epochs held `trained_on` in all."""
    input_bytes = sum(channel.finished_bytes for channel in examples.channels) * examples.sampler.length
    values = sum(math.prod(size or 64 for size in output.shape[1:]) for output in network.outputs.values())
    limits = (
        _MOST,
        _MOST_INPUT_BYTES / input_bytes,
        _MOST_OUTPUT_VALUES / values,
        max(_MOST_FLOPS / max(flops, 1), _SHARE_OF_TRAINING * trained_on),
    )
    return max(_FEWEST, int(min(limits)))


def draw_sample(split: str, examples: Examples, network: Network, most: int, batch_size: int) -> Sample:
    """At random, since a file is often sorted by class."""
    numbers = np.arange(examples.rows)
    if fixed := next(iter(network.inputs.values())).shape[0]:  # a stateful model takes only whole batches
        batch_size, most = fixed, max(most // fixed, 1) * fixed
    if examples.rows > most:
        numbers = np.sort(generator(examples.seed, "report").choice(examples.rows, most, replace=False))
    arrays = examples.take(numbers)
    inputs = Arrays({name: arrays.inputs[name] for name in network.inputs})  # an inner layer may need fewer
    # Compiling with XLA would take longer than the sample does without it.
    parts = list(fitting.predict(network, inputs, batch_size=batch_size, plan="loop"))
    outputs = {name: np.concatenate([part[name] for part in parts]).astype(np.float32) for name in parts[0]}
    return Sample(split, examples, numbers, arrays, outputs)
