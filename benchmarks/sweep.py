"""A sweep against the same trials as separate `specc train` calls, and its worker's memory (Linux).

python benchmarks/sweep.py [--trials 20]    # 4 to try the script
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from specc.runs import Run

PENGUINS = Path(__file__).parent.parent / "specs/data/penguins.csv"
LEAST_SPEED = 3.0
MOST_GROWTH = 0.05  # of a worker's memory, over the second half of the trials
GAUGE = """
import resource, keras

class Gauge(keras.callbacks.Callback):
    def on_train_end(self, logs=None):
        with open("/proc/self/statm") as memory, open("memory.txt", "a") as log:
            print(int(memory.read().split()[1]) * resource.getpagesize() // 2**20, file=log)
"""


def spec_for(widths):
    features = ["bill_length_mm", "bill_depth_mm", "flipper_length_mm", "body_mass_g", "island", "sex"]
    return {
        "params": {"width": 32},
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
        "train": {"epochs": 20},
        "callbacks": ["code.Gauge"],
        "sweep": {"params": {"width": widths}},
    }


def measure(folder, commands):
    """The seconds that the commands take in turn, and the megabytes held at the end of each trial."""
    began = time.perf_counter()
    for command, *flags in commands:
        words = [sys.executable, "-m", "specc", command, "spec.json", "--code", "gauge.py", *flags]
        subprocess.run(words, cwd=folder, check=True, capture_output=True)
    seconds, log = time.perf_counter() - began, folder / "memory.txt"
    megabytes = list(map(int, log.read_text().split()))
    log.unlink()
    return seconds, megabytes


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=20)
    widths = [8 + 4 * number for number in range(parser.parse_args().trials)]
    trains = [["train", "--set", f"params.width={width}", "--out", f"alone/{width}"] for width in widths]
    ways = {
        f"{len(widths)} calls of `specc train`": trains,
        "`specc sweep`": [["sweep", "--out", "one"]],
        "`specc sweep --jobs 2`": [["sweep", "--out", "two", "--jobs", "2"]],
    }
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "spec.json").write_text(json.dumps(spec_for(widths)))
        (folder / "gauge.py").write_text(GAUGE)
        measured = {way: measure(folder, commands) for way, commands in ways.items()}
        for number, width in enumerate(widths):
            if Run(folder / f"one/trial-{number:03}").metrics() != Run(folder / f"alone/{width}").metrics():
                sys.exit(f"trial {number} does not match its separate run")
    print("| Way | Seconds | Speed | MB in a process: first, middle and last trial |\n|---|---|---|---|")
    separate = next(iter(measured.values()))[0]
    for way, (seconds, megabytes) in measured.items():
        held = ", ".join(str(megabytes[index]) for index in (0, len(widths) // 2, -1))
        print(f"| {way} | {seconds:.1f} | {separate / seconds:.1f}x | {held} |")
    _, (alone, megabytes), (paired, _) = measured.values()
    growth = megabytes[-1] / megabytes[len(widths) // 2] - 1
    met = separate / min(alone, paired) >= LEAST_SPEED and growth <= MOST_GROWTH
    print(
        f"\n{'Met' if met else 'MISSED'}: {separate / alone:.1f}x with one job, {separate / paired:.1f}x with "
        f"two (target {LEAST_SPEED:.0f}x); memory grew {growth:.1%} over the second half of the trials."
    )
    sys.exit(0 if met else 1)


if __name__ == "__main__":
    main()
