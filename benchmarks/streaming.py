"""Train on a table and on an HDF5 file whose numbers alone are larger than a memory cap.

python benchmarks/streaming.py [--rows 1200000]

`--rows` is the size that fits; each file is also made ten times as long, which takes about 7 GB in TMPDIR.
A process that passes the cap is killed. Linux only.
"""

import argparse
import io
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import h5py
import numpy as np

COLUMNS, BLOCK_ROWS, CAP_BYTES = 30, 50_000, 1200 * 2**20  # importing TensorFlow takes half of the cap


def block():
    x = np.random.default_rng(0).normal(size=(BLOCK_ROWS, COLUMNS)).astype(np.float32)
    return x, (x[:, 0] + x[:, 1] * x[:, 2] > 0).astype(np.int8)


def halves(rows):
    """Blocks sorted by class: a shuffle that is only local would see one class at a time."""
    x, y = block()
    for label in (0, 1):
        yield np.resize(x[y == label], x.shape), np.full(BLOCK_ROWS, label), rows // BLOCK_ROWS // 2


def write_table(path, rows):
    with path.open("w") as file:
        file.write(",".join([*(f"c{index}" for index in range(COLUMNS)), "y"]) + "\n")
        for x, y, times in halves(rows):
            np.savetxt(text := io.StringIO(), np.column_stack([x, y]), "%.3g", ",")
            file.writelines([text.getvalue()] * times)
    return {"source": {"table": str(path)}, "inputs": {"x": ["c*"]}}


def write_hdf5(path, rows):
    with h5py.File(path, "w") as file:
        xs, ys, start = (
            file.create_dataset("x", (rows, COLUMNS), "f4"),
            file.create_dataset("y", rows, "i1"),
            0,
        )
        for x, y, times in halves(rows):
            for _ in range(times):
                xs[start : start + BLOCK_ROWS], ys[start : start + BLOCK_ROWS] = x, y
                start += BLOCK_ROWS
    return {"source": {"arrays": str(path)}}


def train(data, folder):
    """Seconds, peak memory and validation accuracy of one epoch; no accuracy if the cap was passed."""
    layers = [
        {"Dense": {"units": 32, "activation": "relu"}},
        {"Dense": {"units": 2, "activation": "softmax"}},
    ]
    spec = {
        "data": {**data, "split": {"validation": 0.02}},
        "model": {"layers": layers},
        "loss": "sparse_categorical_crossentropy",
        "metrics": ["accuracy"],
        "train": {"epochs": 1, "batch_size": 256},
    }
    (folder / "spec.json").write_text(json.dumps(spec))
    command = [sys.executable, "-m", "specc", "train", "spec.json", "--out", "run", "--quiet"]
    start, process = time.perf_counter(), subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
    while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
        if (
            int(Path(f"/proc/{process.pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")
            > CAP_BYTES
        ):
            process.kill()
        time.sleep(0.05)
    seconds, metrics = time.perf_counter() - start, folder / "run/metrics.json"
    accuracy = json.loads(metrics.read_text())["validation"]["accuracy"] if metrics.exists() else float("nan")
    return seconds, ended[2].ru_maxrss * 1024, accuracy


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_200_000, help="a multiple of 100,000")
    fitting = parser.parse_args().rows
    print(
        "| File | Rows | As float32 | Seconds | Microseconds a row | Peak memory | Accuracy |\n"
        + "|---" * 7
        + "|"
    )
    good = True
    for name, write in (("data.csv", write_table), ("data.h5", write_hdf5)):
        paces = []
        for rows in (fitting, 10 * fitting):
            with tempfile.TemporaryDirectory() as folder:
                seconds, peak, accuracy = train(write(Path(folder, name), rows), Path(folder))
            paces.append(seconds / rows)
            good = good and peak <= CAP_BYTES and accuracy > 0.8
            cells = [name, f"{rows:,}", f"{rows * COLUMNS * 4 / 2**20:,.0f} MB", f"{seconds:.1f}"]
            cells += [f"{paces[-1] * 1e6:.1f}", f"{peak / 2**20:,.0f} MB", f"{accuracy:.3f}"]
            print(f"| {' | '.join(cells)} |", flush=True)
        good = good and paces[1] <= 1.2 * paces[0]
    print(f"\n{'PASS' if good else 'FAIL'}: under {CAP_BYTES // 2**20:,} MB, in time linear in the rows")
    return not good


if __name__ == "__main__":
    sys.exit(main())
