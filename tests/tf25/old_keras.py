"""Run by TensorFlow 2.5's Python, as `old_keras.py predict|write FOLDER`."""

import sys
import traceback
from pathlib import Path

import numpy as np
import tensorflow as tf

layers = tf.keras.layers


def predict(folder):
    """Opens each sub-folder's model as a user of TensorFlow 2.5 would."""
    for case in sorted(folder.iterdir()):
        try:
            model = tf.keras.models.model_from_yaml((case / "model.yaml").read_text())
            model.load_weights(str(case / "weights.h5"))
            save_outputs(model, case)
        except Exception:
            (case / "failure.txt").write_text(traceback.format_exc())
        tf.keras.backend.clear_session()


def save_outputs(model, case):
    inputs = list(np.load(case / "inputs.npz").values())
    np.savez(case / "outputs.npz", *tf.nest.flatten(model(inputs, training=False)))


def write(folder):
    """A model with what makes TensorFlow 2.5 write Python's tags, saved in each of its ways."""
    tf.random.set_seed(0)
    ids, image = layers.Input((4,), dtype="int32"), layers.Input((6, 6, 2))
    words = layers.LSTM(3, return_sequences=True)(layers.Embedding(4, 3, mask_zero=True)(ids))
    tower = tf.keras.Sequential(
        [layers.Conv2D(np.int64(2), 3, name="stem/conv"), layers.BatchNormalization()]
    )
    seen = tf.reduce_mean(tower(image) - tower(image[:, ::-1]) * np.array([1, 2], "float32"), axis=(1, 2))
    model = tf.keras.Model([ids, image], layers.Dense(2)(tf.concat([layers.GRU(2)(words), seen], axis=-1)))
    random = np.random.default_rng(0)
    model.set_weights([weight + random.uniform(0, 0.2, weight.shape) for weight in model.get_weights()])
    (folder / "model.yaml").write_text(model.to_yaml())
    model.save_weights(str(folder / "weights.h5"))
    model.save(str(folder / "model.h5"))
    np.savez(folder / "inputs.npz", np.array([[1, 2, 0, 0]], "int32"), random.random((1, 6, 6, 2), "float32"))
    save_outputs(model, folder)


{"predict": predict, "write": write}[sys.argv[1]](Path(sys.argv[2]))
