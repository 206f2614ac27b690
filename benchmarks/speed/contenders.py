"""The driver's side of `serving`: a process for each framework, and what a job in it measured."""

import json
import os
import signal
import subprocess
import sys
import time
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

HERE = Path(__file__).parent


@dataclass(frozen=True)
class Timing:
    epoch: float  # the fastest after the first
    whole: float  # import, set-up, every epoch and saving; epochs that were left out count as steady ones
    timed_out: bool  # then `epoch` and `whole` are estimates from what had run
    notes: dict


class Contender:
    def __init__(self, script, log, python=sys.executable, **environment):
        began = time.perf_counter()
        self._log = log
        with open(log, "a") as errors:
            self._process = subprocess.Popen(
                [python, HERE / script],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
                env=os.environ | environment,
                text=True,
                bufsize=1,
            )
        self._process.stdout.readline()
        self._importing = time.perf_counter() - began

    def __enter__(self):
        return self

    def __exit__(self, *failure):
        self._process.communicate()

    def run(self, folder, setting, seconds):
        """Whether the job ended within `seconds`."""
        print(json.dumps([str(folder), setting, seconds]), file=self._process.stdin)
        status = self._process.stdout.readline().strip()
        if status not in ("0", str(-signal.SIGALRM)):
            raise RuntimeError(f"{folder.name} failed as `{setting}`:\n{self._log.read_text()[-3000:]}")
        return status == "0"

    def time(self, folder, setting, seconds):
        result = folder / "result.json"
        result.write_text('{"ends": [], "losses": []}')
        self.run(folder, setting, seconds)
        notes, epochs = (
            json.loads(result.read_text()),
            json.loads((folder / "case.json").read_text())["epochs"],
        )
        ends = notes["ends"]
        # With no second epoch to go by, half of the time that it was seen to take: the rest may be compiling.
        unfinished = seconds - ends[0] if ends else seconds / 2
        epoch = min((end - start for start, end in pairwise(ends)), default=unfinished)
        spent = notes.get("seconds", ends[-1] if ends else 0)
        return Timing(epoch, self._importing + spent + (epochs - len(ends)) * epoch, len(ends) < 2, notes)
