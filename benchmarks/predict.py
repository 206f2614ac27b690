"""`specc predict` from CSV to CSV, against a script around `model.predict`, as whole processes.

python benchmarks/predict.py [--rows 1000000]
"""

import argparse
import io
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

COLUMNS, BLOCK_ROWS = 30, 10_000
SPEC = """
data: {source: {table: train.csv}, inputs: {x: ["c*"]}}
model:
  layers:
    - {Dense: {units: 64, activation: relu}, repeat: 2}
    - {Dense: {units: 2, activation: softmax}, name: y}
loss: sparse_categorical_crossentropy
train: {epochs: 1}
"""
SCRIPT = """
import json, sys, time
import keras, numpy as np

fitted = json.load(open("run/data.json"))["inputs"]["x"]
raw = np.loadtxt("new.csv", np.float32, delimiter=",", skiprows=1)
x = (raw[:, :-1] - fitted["mean"]) / fitted["deviation"]
model, start = keras.saving.load_model("run/model.keras"), time.perf_counter()
chances = model.predict(x.astype("float32"), batch_size=int(sys.argv[1]), verbose=0)
print(time.perf_counter() - start)
np.savetxt("keras.csv", np.column_stack([chances.argmax(1), chances.max(1)]), ["%d", "%.8g"], ",")
"""


def write_tables(folder, rows):
    x = np.random.default_rng(0).normal(size=(BLOCK_ROWS, COLUMNS))
    np.savetxt(text := io.StringIO(), np.column_stack([x, x[:, 0] > x[:, 1]]), "%.4g", ",")
    header = ",".join([*(f"c{index}" for index in range(COLUMNS)), "y"]) + "\n"
    (folder / "train.csv").write_text(header + text.getvalue())
    (folder / "new.csv").write_text(header + text.getvalue() * (rows // BLOCK_ROWS))


def run(folder, *arguments):
    start = time.perf_counter()
    done = subprocess.run([sys.executable, *arguments], cwd=folder, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    return time.perf_counter() - start, done.stdout


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000, help="a multiple of 10,000")
    rows = parser.parse_args().rows
    with tempfile.TemporaryDirectory() as name:
        write_tables(folder := Path(name), rows)
        (folder / "spec.yaml").write_text(SPEC)
        run(folder, "-m", "specc", "train", "spec.yaml", "--out", "run")
        ours, _ = run(folder, "-m", "specc", "predict", "run", "new.csv", "-o", "specc.csv")
        theirs = {batch: run(folder, "-c", SCRIPT, str(batch)) for batch in (32, 4096)}
        answers = np.loadtxt(folder / "specc.csv", delimiter=",", skiprows=1)
        difference = np.abs(answers - np.loadtxt(folder / "keras.csv", delimiter=","))[:, 1].max()
    print(f"| {rows:,} rows of {COLUMNS} columns | Whole process | `model.predict` alone | Against specc |")
    print(f"|---|---|---|---|\n| `specc predict` | {ours:.1f} s | | |")
    for batch, (seconds, inner) in theirs.items():
        print(f"| batches of {batch:,} | {seconds:.1f} s | {float(inner):.1f} s | {seconds / ours:.2f}x |")
    good = ours < theirs[32][0] and difference < 1e-5
    print(f"\n{'PASS' if good else 'FAIL'}: ahead of batches of 32; answers differ by {difference:.0e}")
    return not good


if __name__ == "__main__":
    sys.exit(main())
