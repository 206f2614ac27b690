"""How long `specc validate` takes, against `import keras`, and how much memory it needs.

Run it on a quiet machine: python benchmarks/validate.py
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SPECS = Path(__file__).parent.parent / "specs"
SPECC = [str(Path(sys.executable).with_name("specc"))]
ROUNDS = 3


def measure(*command: object, status: int = 0, rounds: int = ROUNDS) -> tuple[float, float]:
    """The least seconds of a few runs, and the peak megabytes."""
    seconds = []
    for _ in range(rounds):
        start = time.perf_counter()
        child = subprocess.Popen(
            list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        _, waited, usage = os.wait4(child.pid, 0)
        seconds.append(time.perf_counter() - start)
        if os.waitstatus_to_exitcode(waited) != status:
            sys.exit(f"unexpected exit status from {command}")
    return min(seconds), usage.ru_maxrss / 1024


def chain(layers: int, units: int = 8) -> str:
    return (
        f"model:\n  inputs: {{x: [{units}]}}\n  layers:\n"
        + f"    - Dense: {units}\n" * layers
        + "loss: mse\n"
    )


def main(folder: Path) -> None:
    def file(name: str, text: str) -> Path:
        (folder / name).write_text(text)
        return folder / name

    shutil.copytree(SPECS / "data", folder / "many/data")
    penguins = (SPECS / "penguins.yaml").read_text()
    for index in range(100):
        file(f"many/{index}.yaml", penguins.replace("width: 32", f"width: {index + 1}"))
    aliases = "".join(f"  p{n}: &p{n} [{', '.join([f'*p{n - 1}'] * 9)}]\n" for n in range(1, 12))
    jobs = {
        "`specc --help`": (0, "--help"),
        "a spec with a schema error": (1, "validate", file("bad.yaml", chain(3).replace("Dense", "Dnse"))),
        "10^10 aliased values, refused": (
            1,
            "validate",
            file("big.yaml", f"params:\n  p0: &p0 1\n{aliases}"),
        ),
        "penguins, with its data": (0, "validate", SPECS / "penguins.yaml"),
        "100 specs, each with its data": (0, "validate", folder / "many"),
        "100 specs, `--no-data`": (0, "validate", "--no-data", folder / "many"),
        **{f"{n:,} layers": (0, "validate", file(f"{n}.yaml", chain(n))) for n in (100, 500, 1000)},
        "10 billion parameters": (0, "validate", file("wide.yaml", chain(1, 100_000))),
    }
    keras, memory = measure(sys.executable, "-c", "import keras")
    print("| Job | Seconds | Against `import keras` | Peak MB |\n|---|--:|--:|--:|")
    print(f"| `import keras` | {keras:.2f} | 1.00x | {memory:.0f} |")
    for name, (status, *arguments) in jobs.items():
        seconds, memory = measure(*SPECC, *arguments, status=status)
        print(f"| {name} | {seconds:.2f} | {seconds / keras:.2f}x | {memory:.0f} |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
