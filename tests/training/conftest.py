import textwrap
from dataclasses import dataclass, field

import numpy as np
import pytest

from specc import compiler
from specc.data.batches import Arrays, Chunk
from specc.spec import DataFacts, bind, load
from specc.training import fitting


@dataclass(eq=False)
class Rows:
    """A split that comes in chunks of `batches_per_chunk` batches, in a new order each epoch."""

    arrays: Arrays
    batches_per_chunk: int = 1000

    @property
    def rows(self):
        return len(next(iter(self.arrays.inputs.values())))

    def order(self, epoch, shuffle=True):
        return np.random.default_rng(epoch).permutation(self.rows) if shuffle else np.arange(self.rows)

    def chunks(self, walk):
        order, size = self.order(walk.epoch, walk.shuffle), self.batches_per_chunk * walk.batch_size
        for first in range(walk.skip * walk.batch_size, self.rows, size):
            yield Chunk(self.arrays, order[first : first + size].astype("int32"))


@dataclass
class Bench:
    """A spec without `data`, compiled, and random rows that fit its inputs and losses."""

    spec: object
    network: object
    logs: list = field(default_factory=list)

    def split(self, rows, seed=0, weighted=False, **options):
        random = np.random.default_rng(seed)

        def made_up(shape, classes):
            shape = (rows, *[size or 5 for size in shape[1:]])
            if classes:
                return random.integers(classes, size=shape).astype("int32")
            return random.normal(size=shape).astype("float32")

        inputs = {
            name: made_up(it.shape, 6 * ("int" in it.dtype)) for name, it in self.network.inputs.items()
        }
        targets = {}
        for name, output in self.network.outputs.items():
            objective = self.spec.objectives[name]
            if objective.needs_target and objective.loss.name.startswith("Sparse"):
                targets[name] = made_up(output.shape[:-1], output.shape[-1])
            elif objective.needs_target:
                targets[name] = made_up(output.shape, 2 * objective.loss.name.startswith("Binary"))
        weights = {name: random.uniform(0, 2, rows).astype("float32") for name in targets if weighted}
        return Rows(Arrays(inputs, targets, weights), **options)

    def fit(self, plan, train, validation=None, callbacks=(), **options):
        """Gives the plan that was used, and leaves each epoch's logs in `logs`."""
        import keras

        note = keras.callbacks.LambdaCallback(on_epoch_end=lambda epoch, logs: self.logs.append(dict(logs)))
        options = {"epochs": self.spec.train.epochs, "callbacks": [*callbacks, note]} | options
        return fitting.fit(self.network, train, validation, spec=self.spec, plan=plan, **options)

    @property
    def weights(self):
        return self.network.model.get_weights()


@pytest.fixture(scope="session")
def bench(tmp_path_factory):
    """`bench(text, *overrides)`: batches of 8 and two epochs, unless the overrides say otherwise."""

    def bench(text, *overrides, code=None):
        folder = tmp_path_factory.mktemp("spec")
        (folder / "spec.yaml").write_text(textwrap.dedent(text), encoding="utf-8")
        (folder / "own.py").write_text(textwrap.dedent(code or ""), encoding="utf-8")
        spec = load(folder / "spec.yaml", ["train.batch_size=8", "train.epochs=2", *overrides])
        spec, loaded = bind(spec, DataFacts()), compiler.Code([folder / "own.py"] if code else [])
        network = compiler.build_network(spec, loaded)
        compiler.compile_network(network, spec, loaded)
        return Bench(spec, network)

    return bench
