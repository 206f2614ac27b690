"""What writing report.html adds to a run, imports included, each in a new process.

python benchmarks/report.py [--quick]
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

LIMIT = 0.3  # seconds
SPEC = """
data: {source: {arrays: data.npz}, split: {test: 0.8}}
model:
  layers:
    - Dense: {units: 64, activation: relu}
    - Dense: {units: $data.y.classes, activation: softmax}
      name: y
loss: sparse_categorical_crossentropy
metrics: [accuracy]
train: {epochs: 2, batch_size: 256}
"""
SCRIPT = """
import json, sys, time
import specc.pipeline.building, specc.data.codec, specc.training.phases  # what a run has loaded anyway

start = time.perf_counter()
from specc.pipeline import reporting
seconds, write = time.perf_counter() - start, reporting.write_report

def timed(job, run):
    start = time.perf_counter()
    write(job, run)
    print(json.dumps([seconds + time.perf_counter() - start, run.report.stat().st_size]))

reporting.write_report = timed
specc.train(sys.argv[1], quiet=True)
"""


def measure(shape):
    """Seconds and bytes, for so many rows and classes, or else for the penguins."""
    with tempfile.TemporaryDirectory() as folder:
        spec = Path(__file__).resolve().parent.parent / "specs/penguins.yaml"
        if shape:
            rows, classes = shape
            y = np.arange(rows) % classes
            x = np.random.default_rng(0).normal(y[:, None] / classes, size=(rows, 16)).astype("float32")
            np.savez(Path(folder, "data.npz"), x=x, y=y)
            (spec := Path(folder, "spec.yaml")).write_text(SPEC)
        done = subprocess.run(
            [sys.executable, "-c", SCRIPT, spec], cwd=folder, stdout=subprocess.PIPE, check=True
        )
    return json.loads(done.stdout)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="only the penguins")
    cases = {"penguins": None}
    if not parser.parse_args().quick:
        cases |= {"400,000 test rows, 10 classes": (500_000, 10), "5,000 classes": (100_000, 5000)}
    results = {name: measure(shape) for name, shape in cases.items()}
    print("| Run | Seconds for the report | Size |\n|---|---:|---:|")
    for name, (seconds, size) in results.items():
        print(f"| {name} | {seconds:.2f} | {size / 1000:.0f} kB |")
    passed = results["penguins"][0] < LIMIT
    print(f"\n{'PASS' if passed else 'FAIL'}: the report should add under {LIMIT} s to a short run.")
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
