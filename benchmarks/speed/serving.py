"""The contender's side: import a framework once, then train each case in a fork of that process (Linux)."""

import json
import os
import resource
import signal
import sys
import time
import traceback
from pathlib import Path

import numpy as np

EPOCHS_AT_LEAST = 3
STEADY_SECONDS = 1.5  # a job is cut short once it has run this long after its first epoch


class Stopwatch:
    """Notes each epoch's end, in a file, so that something is known of a job that runs out of time."""

    def __init__(self, result_file):
        self._file, self._began = result_file, time.perf_counter()
        self._ends, self._losses, self._notes = [], [], {}

    def lap(self, loss):
        """Whether enough has been seen."""
        self._ends.append(time.perf_counter() - self._began)
        self._losses.append(float(loss))
        if len(self._ends) <= EPOCHS_AT_LEAST:
            self.note()
        return len(self._ends) >= EPOCHS_AT_LEAST and self._ends[-1] - self._ends[0] > STEADY_SECONDS

    def stop(self, **notes):
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        self.note(seconds=time.perf_counter() - self._began, megabytes=peak, **notes)

    def note(self, **notes):
        self._notes |= notes
        self._file.write_text(json.dumps({"ends": self._ends, "losses": self._losses, **self._notes}))


def warm_seconds(work):
    """Of a second call, when whatever is traced or compiled has been."""
    work()
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def read_case(folder):
    case = json.loads((folder / "case.json").read_text())
    with np.load(folder / "data.npz") as data:
        return case, [data[name] for name in case["inputs"]], {name: data[name] for name in case["targets"]}


def serve(train):
    """For each line `[folder, setting, seconds]`, call `train(folder, setting, stopwatch)` and answer."""
    answers = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)
    print("imported", file=answers)
    for line in sys.stdin:
        folder, setting, seconds = json.loads(line)
        if child := os.fork():
            print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), file=answers)
            continue
        try:
            signal.alarm(seconds)
            train(Path(folder), setting, Stopwatch(Path(folder, "result.json")))
        except BaseException:
            traceback.print_exc()
            os._exit(1)
        os._exit(0)
