"""Kill `specc train` again and again, and compare each run with one that was left alone.

python benchmarks/kills.py [--kills 100]    # 6 to try the script
"""

import argparse
import json
import random
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import specc.compiler  # isort: skip  (first, because it imports TensorFlow quietly)

import keras
import numpy as np

from specc.runs import Run
from specc.training import checkpoints
from specc.training.checkpointing import Pace

ROWS = {"fit": 3_000, "loop": 15_000, "xla": 60_000}  # so that an epoch lasts long enough to be hit
MOMENTS = {"SIGKILL in training": 6, "SIGKILL in a save": 2, "SIGKILL at the start": 1, "SIGTERM": 1}
MOST_IN_CHECKPOINTS = 0.03


def spec_for(plan, kills):
    fields = {"x": "normal()", "y": "sin(3 * x) + 0.3 * normal()"}
    hidden = {"Dense": {"units": 32, "activation": "relu"}, "name": "hidden"}
    phases = [{"epochs": kills + 5}, {"epochs": 2 * kills + 20, "freeze": ["hidden"]}]
    return {
        "data": {
            "source": {"synthetic": {"rows": ROWS[plan], "fields": fields}},
            "split": {"validation": 0.1},
        },
        "model": {"layers": [hidden, "BatchNormalization", {"Dropout": 0.2}, {"Dense": 1}]},
        "loss": "mse",
        "train": {"plan": plan, "phases": phases},
        "callbacks": [
            {"ReduceLROnPlateau": {"patience": 2, "factor": 0.8, "cooldown": 1}},
            {"EarlyStopping": {"patience": 2 * kills + 10}},
        ],
    }


def start(spec, run):
    target = ["--resume", run.folder] if run.record_file.exists() else [spec, "--out", run.folder]
    command = [sys.executable, "-m", "specc", "train", *target]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)


def strike(process, run, moment, chance):
    """Kill `process`, and say how many seconds it took to end."""
    if moment == "SIGKILL at the start":
        time.sleep(chance.uniform(0, 3))
    elif moment == "SIGKILL in a save":
        process.stderr.readline()  # the last process's drafts have been cleared by now
        while process.poll() is None and not any(run.checkpoints.glob(".partial-*")):
            time.sleep(0.0005)
    else:
        epochs = (line for line in process.stderr if line.startswith("epoch"))
        next(epochs, None)
        time.sleep(chance.uniform(0, 0.15))
    process.send_signal(signal.SIGTERM if moment == "SIGTERM" else signal.SIGKILL)
    sent = time.perf_counter()
    said = process.communicate()[1]
    if process.returncode not in (-signal.SIGKILL, 128 + signal.SIGTERM):
        sys.exit(f"the run ended by itself, with status {process.returncode}:\n{said}")
    return time.perf_counter() - sent


def is_whole(run):
    if not run.record_file.exists():
        return True
    rows = run.history()
    numbered = [row["epoch"] for row in rows] == list(range(1, len(rows) + 1))
    return run.status() in ("killed", "interrupted") and numbered and not checkpoints.latest(run)[1]


def batter(spec, kills):
    run, chance, tally = Run(spec.with_suffix(".killed")), random.Random(spec.stem), Counter()
    for moment in chance.choices(list(MOMENTS), list(MOMENTS.values()), k=kills):
        seconds = strike(start(spec, run), run, moment, chance)
        missed = moment == "SIGKILL in a save" and not any(run.checkpoints.glob(".partial-*"))
        tally["SIGKILL in training" if missed else moment] += 1
        tally["slowest"] = max(tally["slowest"], seconds)
        tally["damaged"] += not is_whole(run)
    start(spec, run).communicate()
    return run, tally


def left_alone(spec):
    """The result, and the share of its training time that went into checkpoints."""
    timed, spent = Pace.timed, []

    def measured(pace, save):
        began = time.perf_counter()
        timed(pace, save)
        spent.append(time.perf_counter() - began)

    Pace.timed = measured
    result = specc.train(spec, out=spec.with_suffix(".alone"), quiet=True)
    Pace.timed = timed
    return result, sum(spent) / sum(row["seconds"] for row in result.history)


def compare(spec, run, tally):
    """A row of the table, and whether it keeps the promises."""
    alone, share = left_alone(spec)
    pairs = zip(keras.saving.load_model(run.model).get_weights(), alone.model.get_weights(), strict=True)
    histories = [[row | {"seconds": 0} for row in rows] for rows in (run.history(), alone.history)]
    same = [all(np.array_equal(*pair) for pair in pairs), histories[0] == histories[1]]
    row = {
        "plan": spec.stem,
        **{moment: tally[moment] for moment in MOMENTS},
        "damaged after a kill": tally["damaged"],
        "same weights, history": ", ".join("yes" if it else "NO" for it in same),
        "slowest stop": f"{tally['slowest']:.1f} s",
        "time in checkpoints": f"{share:.1%}",
    }
    return row, all(same) and not tally["damaged"] and share < MOST_IN_CHECKPOINTS


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=100)
    total = parser.parse_args().kills
    kills = [len(range(index, total, len(ROWS))) for index in range(len(ROWS))]
    with tempfile.TemporaryDirectory() as folder:
        specs = [Path(folder, f"{plan}.json") for plan in ROWS]
        for spec, count in zip(specs, kills, strict=True):
            spec.write_text(json.dumps(spec_for(spec.stem, count)))
        with ThreadPoolExecutor(len(specs)) as pool:
            battered = list(pool.map(batter, specs, kills))
        rows, sound = zip(
            *(compare(spec, *it) for spec, it in zip(specs, battered, strict=True)), strict=True
        )
    print(f"| {' | '.join(rows[0])} |\n{'|---' * len(rows[0])}|")
    for row in rows:
        print(f"| {' | '.join(map(str, row.values()))} |")
    promise = f"nothing lost in {total} kills, and under {MOST_IN_CHECKPOINTS:.0%} of the time in checkpoints"
    print(f"\n{'Met' if all(sound) else 'MISSED'}: {promise}.")
    sys.exit(0 if all(sound) else 1)


if __name__ == "__main__":
    main()
