"""Keras's `fit` on KERAS_BACKEND: `plain`, or `tuned` with XLA and 50 steps a call."""

import keras
import numpy as np
from serving import read_case, serve, warm_seconds


class Noisy(keras.utils.PyDataset):
    def __init__(self, inputs, targets, case):
        super().__init__()
        self.inputs, self.targets, self.case = inputs, targets, case
        self.random = np.random.default_rng(0)
        self.on_epoch_end()

    def __len__(self):
        return -(-len(self.inputs) // self.case["batch"])

    def __getitem__(self, index):
        rows = self.order[index * self.case["batch"] :][: self.case["batch"]]
        noise = self.random.standard_normal(self.inputs[rows].shape, dtype="float32")
        return self.inputs[rows] + self.case["noise"] * noise, self.targets[rows]

    def on_epoch_end(self):
        self.order = self.random.permutation(len(self.inputs))


def train(folder, setting, stopwatch):
    case, inputs, targets = read_case(folder)
    model = keras.saving.load_model(folder / "model.keras")
    x, y = inputs if len(inputs) > 1 else inputs[0], targets if len(targets) > 1 else targets["y"]
    tuning = {"jit_compile": True, "steps_per_execution": 50} if setting == "tuned" else {}
    model.compile(
        "adam",
        keras.tree.map_structure(lambda _: "sparse_categorical_crossentropy", y),
        metrics={name: ["accuracy"] for name in targets} if len(targets) > 1 else ["accuracy"],
        **tuning,
    )

    def lap(epoch, logs):
        model.stop_training = stopwatch.lap(logs["loss"])

    data = {"x": Noisy(x, y, case)} if case["noise"] else {"x": x, "y": y, "batch_size": case["batch"]}
    callbacks = [keras.callbacks.LambdaCallback(on_epoch_end=lap)]
    model.fit(**data, epochs=case["epochs"], callbacks=callbacks, verbose=0)
    model.save(folder / "trained.keras")
    stopwatch.stop(parameters=sum(int(np.prod(weight.shape)) for weight in model.trainable_weights))
    if setting == "plain" and not case["noise"]:
        stopwatch.note(
            evaluate=warm_seconds(lambda: model.evaluate(**data, verbose=0)),
            predict=warm_seconds(lambda: model.predict(x, batch_size=case["batch"], verbose=0)),
        )


serve(train)
