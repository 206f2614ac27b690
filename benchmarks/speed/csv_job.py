"""Whole processes on one CSV file: specc, a plain Keras script and Ludwig; then specc's other commands."""

import json
import os
import subprocess
import sys
import time

import numpy as np
from environments import python_for
from tables import figure, heading, row, verdict

FEATURES = [f"f{number}" for number in range(30)]
SPECC = [sys.executable, "-m", "specc"]
SPEC = {
    "data": {
        "source": {"table": "table.csv"},
        "inputs": {"features": FEATURES},
        "targets": {"label": "label"},
        "split": {"validation": 0.1},
    },
    "model": {
        "layers": [
            {"Dense": {"units": 64, "activation": "relu"}, "repeat": 2},
            {"Dense": {"units": 2, "activation": "softmax"}, "name": "label"},
        ]
    },
    "loss": "sparse_categorical_crossentropy",
    "metrics": ["accuracy"],
    "train": {"epochs": 5, "batch_size": 32},
}
SCRIPT = """
import keras, numpy as np
table = np.loadtxt("table.csv", delimiter=",", skiprows=1, dtype="float32")
x, y = table[:, :-1], table[:, -1]
x = (x - x.mean(axis=0)) / x.std(axis=0)
hidden = [keras.layers.Dense(64, activation="relu") for _ in range(2)]
model = keras.Sequential([keras.Input((30,)), *hidden, keras.layers.Dense(2, activation="softmax")])
model.compile("adam", "sparse_categorical_crossentropy", metrics=["accuracy"])
model.fit(x, y, batch_size=32, epochs=5, validation_split=0.1, verbose=2)
model.save("plain.keras")
"""
LUDWIG = {
    "input_features": [{"name": name, "type": "number"} for name in FEATURES],
    "output_features": [{"name": "label", "type": "category"}],
    "combiner": {"type": "concat", "num_fc_layers": 2, "output_size": 64},
    "preprocessing": {"split": {"type": "random", "probabilities": [0.9, 0.1, 0.0]}},
    "trainer": {"epochs": 5, "batch_size": 32, "early_stop": -1, "optimizer": {"type": "adam"}},
    "backend": {"type": "local"},
}
COMMANDS = [
    "--help",
    "validate spec.json",
    "summary spec.json",
    "plot spec.json -o graph.png",
    "evaluate run",
    "predict run table.csv -o predictions.csv",
    "export run --format saved_model -o saved_model",
    "import run/model.keras -o imported.yaml",
]


def job(folder, options):
    rows = 9_600 if options.quick else 96_000
    _write_files(folder, rows)
    heading(f"{rows:,} rows of CSV, 5 epochs", "", "whole process (s)", "peak memory (MB)")
    seconds, megabytes = _measure("specc", [*SPECC, "train", "spec.json", "--out", "run"], folder)
    plain_seconds, plain_megabytes = _measure("a plain Keras script", [sys.executable, "-c", SCRIPT], folder)
    gains = {"the plain script": (plain_seconds / seconds, 2)}
    if not options.no_peers and (python := python_for("ludwig")):
        command = [python.with_name("ludwig"), "train", "--config", "ludwig.json", "--dataset", "table.csv"]
        gains["Ludwig"] = _measure("Ludwig", command, folder)[0] / seconds, 10
    print()
    met = [verdict(f"whole process against {peer}", *gain) for peer, gain in gains.items()]
    met.append(verdict("peak memory over the plain script's", megabytes / plain_megabytes, 1.1, at_most=True))
    heading("Other commands, on that job", "", "whole process (s)", "peak memory (MB)")
    _measure("`import keras`, for scale", [sys.executable, "-c", "import keras"], folder)
    _measure("`specc.build(run)`", [sys.executable, "-c", "import specc; specc.build('run')"], folder)
    for command in COMMANDS:
        _measure(f"`specc {command}`", [*SPECC, *command.split()], folder)
    return all(met)


def _write_files(folder, rows):
    random = np.random.default_rng(0)
    features = random.normal(size=(rows, len(FEATURES)))
    labels = features[:, 0] * features[:, 1] + features[:, 2:].mean(axis=1) > 0
    formats, header = [*["%.5f"] * len(FEATURES), "%d"], ",".join([*FEATURES, "label"])
    np.savetxt(folder / "table.csv", np.c_[features, labels], formats, ",", header=header, comments="")
    (folder / "spec.json").write_text(json.dumps(SPEC))
    (folder / "ludwig.json").write_text(json.dumps(LUDWIG))


def _measure(label, command, folder):
    began = time.perf_counter()
    with open(folder / "log", "w") as log:
        process = subprocess.Popen(command, cwd=folder, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{label} failed:\n{(folder / 'log').read_text()[-3000:]}")
    seconds, megabytes = time.perf_counter() - began, usage.ru_maxrss / 1024
    row(label, figure(seconds), figure(megabytes))
    return seconds, megabytes
