"""specc's speed beside its peers', as Markdown tables (Linux). docs/performance.md has the method.

python benchmarks/speed [table] [job] [peers] [auto] [--only WORKLOAD[:SIZE] ...] [--quick]
"""

import argparse
import os
import re
import sys
import tempfile
import time
from importlib.metadata import version
from pathlib import Path

from choosing import auto
from csv_job import job
from side_by_side import peers, table

PARTS = {part.__name__: part for part in (table, job, peers, auto)}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)}; all by default")
    parser.add_argument("--only", nargs="+", default=[], metavar="WORKLOAD", help="as `lstm` or `lstm:small`")
    parser.add_argument("--quick", action="store_true", help="two workloads and a tenth of the CSV rows")
    parser.add_argument("--no-peers", action="store_true", help="only plain Keras, so nothing is installed")
    parser.add_argument("--limit", type=int, default=20, metavar="SECONDS", help="for a peer on one workload")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"no such part: {', '.join(unknown)}")
    options.ample = 10 * options.limit  # for specc and plain `fit`, whose figures must not be estimates
    options.only = options.only or (["table:small", "bottleneck:small"] if options.quick else [])

    processor = re.search(r"model name\s*: (.*)|$", Path("/proc/cpuinfo").read_text())[1] or "an unnamed CPU"
    cores, began = len(os.sched_getaffinity(0)), time.perf_counter()
    print(f"{cores} cores of {processor}; TensorFlow {version('tensorflow')}, Keras {version('keras')}")
    met = []
    for name in options.parts or PARTS:
        with tempfile.TemporaryDirectory() as folder:
            met.append(PARTS[name](Path(folder), options))
    outcome = "Every target was met" if all(met) else "Some targets were missed"
    print(f"\n{outcome}. This took {(time.perf_counter() - began) / 60:.1f} minutes.")
    return 0 if all(met) else 1


sys.exit(main())
