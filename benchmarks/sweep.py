"""A sweep against the same trials as separate `specc train` calls, and its worker's memory (Linux).

python benchmarks/sweep.py [--rates 5]    # 1 to try the script
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from itertools import product
from pathlib import Path

from specc.runs import Run

PENGUINS = Path(__file__).parent.parent / "specs/data/penguins.csv"
LEAST_SPEED = 3.0
MOST_GROWTH = 0.02  # of a worker's memory, over the second half of the trials
WIDTHS = [16, 32, 64, 128]
GAUGE = """
import resource, keras

class Gauge(keras.callbacks.Callback):
    def on_train_end(self, logs=None):
        with open("/proc/self/statm") as memory, open("memory.txt", "a") as log:
            print(int(memory.read().split()[1]) * resource.getpagesize() // 2**20, file=log)
"""


def spec_for(rates, widths):
    features = ["bill_length_mm", "bill_depth_mm", "flipper_length_mm", "body_mass_g", "island", "sex"]
    return {
        "params": {"rate": 0.001, "width": 32},
        "data": {
            "source": {"table": str(PENGUINS.resolve())},
            "inputs": {"features": features},
            "targets": {"species": "species"},
            "split": {"validation": 0.2, "test": 0.1},
        },
        "model": {
            "layers": [
                {"Dense": {"units": "$width", "activation": "relu"}},
                {"Dense": {"units": "$data.species.classes", "activation": "softmax"}},
            ]
        },
        "loss": "sparse_categorical_crossentropy",
        "metrics": ["accuracy"],
        "optimizer": {"Adam": {"learning_rate": "$rate"}},
        "train": {"epochs": 20},
        "callbacks": ["code.Gauge"],
        "sweep": {"params": {"rate": rates, "width": widths}},
    }


def measure(folder, commands):
    """The seconds that the commands take in turn, and the megabytes held at the end of each trial."""
    began = time.perf_counter()
    for command in commands:
        words = [sys.executable, "-m", "specc", *command, "--code", "gauge.py"]
        subprocess.run(words, cwd=folder, check=True, capture_output=True)
    seconds, log = time.perf_counter() - began, folder / "memory.txt"
    megabytes = list(map(int, log.read_text().split()))
    log.unlink()
    return seconds, megabytes


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rates", type=int, default=5, help=f"each is tried with {len(WIDTHS)} widths")
    rates = [0.001 * 2**number for number in range(parser.parse_args().rates)]
    trials = list(product(rates, WIDTHS))
    trains = [
        ["train", "grid.json", f"--set=params.rate={rate}", f"--set=params.width={width}", f"--out=alone/{n}"]
        for n, (rate, width) in enumerate(trials)
    ]
    ways = {
        f"{len(trials)} calls of `specc train`": trains,
        "`specc sweep`": [["sweep", "grid.json", "--out=one"]],
        "`specc sweep --jobs 2`": [["sweep", "grid.json", "--jobs=2"]],
        "`specc sweep`, a new width in every trial": [["sweep", "widths.json"]],
    }
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "grid.json").write_text(json.dumps(spec_for(rates, WIDTHS)))
        widths = [16 + 5 * number for number in range(len(trials))]
        (folder / "widths.json").write_text(json.dumps(spec_for(rates[:1], widths)))
        (folder / "gauge.py").write_text(GAUGE)
        measured = {way: measure(folder, commands) for way, commands in ways.items()}
        for number in range(len(trials)):
            if Run(folder / f"one/trial-{number:03}").metrics() != Run(folder / f"alone/{number}").metrics():
                sys.exit(f"trial {number} does not match its separate run")
    (separate, _), (one_job, megabytes), *_ = measured.values()
    print("| Way | Seconds | Speed | MB: first trial | middle | last | most |\n" + "|---" * 7 + "|")
    for way, (seconds, held) in measured.items():
        cells = [
            f"{seconds:.1f}",
            f"{separate / seconds:.1f}x",
            held[0],
            held[len(held) // 2],
            held[-1],
            max(held),
        ]
        print(f"| {way} | {' | '.join(map(str, cells))} |")
    speed, growth = separate / one_job, megabytes[-1] / megabytes[len(trials) // 2] - 1
    met = speed >= LEAST_SPEED and growth <= MOST_GROWTH
    print(
        f"\n{'Met' if met else 'MISSED'}: one job is {speed:.1f}x as fast (target {LEAST_SPEED:.0f}x),",
        end=" ",
    )
    print(f"and its memory grew {growth:.1%} over the second half of the trials.")
    sys.exit(0 if met else 1)


if __name__ == "__main__":
    main()
